#pragma once

#include <nlohmann/json_fwd.hpp>

#include <functional>
#include <iosfwd>

#include "analysis/advice/advice.hpp"
#include "analysis/diagnosis.hpp"
#include "analysis/views.hpp"
#include "planner/recommendation.hpp"

namespace rankfit {

/// What the planner has made of a run.
struct MappedRun : Recommendation {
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
  std::optional<WhatIfs> what_ifs{};
  std::vector<Advice> advice{};
  Diagnosis diagnosis{};
};

/// The start of a line for another of rankfit's commands, with the report's input and options.
using CommandFor = std::function<Command(const std::string& command)>;

/// Adds the verdict, and any advice. A machine that the user has described must fit; any other only might.
void add_placement(Report& report, const PlanOptions& options, const CommandFor& command_for);

/// Adds the pattern of the traffic, the diagnosis, and all other advice.
void add_advice(Report& report, const AdviceWeights& weights);

}  // namespace rankfit
