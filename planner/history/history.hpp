#pragma once

#include <functional>
#include <span>

#include "planner/store/run_log.hpp"

namespace rankfit {

/// The runs of one job in one folder.
struct JobTotals {
  std::string folder;
  std::string user;
  std::string program;
  std::string profile;  // the path of its latest
  std::uint32_t ranks = 0;
  std::uint32_t runs = 0;
  double node_hours = 0;
  double saved_node_hours = 0;
  bool is_mapped = false;  // as of its latest run, so there is no more to gain
  double unmapped_node_hours = 0;
  double communication_node_hours = 0;  // among those; no placement gains more
  std::optional<double> predicted_speedup{};
  std::string reason{};  // of its latest run

  /// A prediction, of what mapping would have saved in the runs that were not mapped.
  std::optional<double> node_hours_to_gain() const;
};

struct ListedRun : LoggedRun {
  std::string folder;
};

struct History {
  std::vector<ListedRun> runs;  // oldest first
  std::vector<JobTotals> jobs;  // those with the most to gain first
  std::vector<std::string> notes;

  double saved_node_hours() const;
  double used_node_hours() const;
  /// Those among them that rankfit itself took.
  double own_node_hours() const;
};

/// A profile that lies in a folder without a recording counts as one recorded run. Jobs that have no
/// prediction yet are mapped for a while, those with the most communication first, and `progress` is told the
/// profile of each. Throws InputError for a folder that cannot be read.
History read_history(std::span<const std::string> folders,
                     const std::function<void(const std::string&)>& progress);

}  // namespace rankfit
