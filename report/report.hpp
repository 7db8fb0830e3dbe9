#pragma once

#include <nlohmann/json_fwd.hpp>

#include <iosfwd>

#include "analysis/advice/advice.hpp"
#include "analysis/views.hpp"
#include "planner/plan.hpp"

namespace rankfit {

/// What the mapper has made of a run.
struct MappedRun {
  MapTask task;
  Mapping mapping;
  MapTask::Judgement judgement;
  std::string command;        // that gives the placement
  std::string trial_command;  // that measures it; empty if 'run' cannot be used
};

struct Report {
  bool is_of_a_matrix() const { return run.profile.loads.empty() && run.profile.missing_ranks == 0; }

  /// The program's, or else the file's.
  const std::string& name() const {
    return run.profile.program.empty() ? input : run.profile.program.front();
  }

  const RunData& run;
  std::string input;
  ViewRequest request;
  std::vector<std::string> notes;
  std::string pattern{};
  std::string placement{};  // the mapper's verdict, or why there is none
  std::optional<MappedRun> mapped{};
  std::vector<Advice> advice{};
};

struct ReportStyle {
  bool is_full = false;  // or else it fits a screen
  bool has_colour = false;
};

std::string_view why_no_advice(const Report& report);

/// The start of each table, and last the advice.
void write_report(std::ostream& out, const Report& report, ReportStyle style);

void write_view(std::ostream& out, const RunData& run, const View& view, const ViewRequest& request,
                std::size_t most_rows = SIZE_MAX);

nlohmann::ordered_json report_as_json(const Report& report);

void write_report_page(std::ostream& out, const Report& report);

}  // namespace rankfit
