#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "planner/layout/job_layout.hpp"
#include "planner/options.hpp"
#include "planner/run/plan_files.hpp"

namespace rankfit {

/// Where a rank is to run.
struct PlannedSlot {
  std::string host;
  std::string cpus;  // empty if the launcher chooses them
};

/// What gives a job one placement.
struct LaunchPlan {
  Launch launch;
  FileTexts files{};
  std::vector<std::uint32_t> new_ranks{};  // of the processes as typed, if they are to be renumbered
  std::vector<PlannedSlot> slots{};        // of the ranks, for a verification
};

/// The words that go before a rank's program. A long table is added to `texts`.
Command bind_wrapper(const BindTable& table, const PlanFiles& files, FileTexts& texts);

/// Throws InputError if the launcher cannot be given this placement.
LaunchPlan plan_launch(const JobLayout& layout, const Placement& placement, const RunOptions& options,
                       const PlanFiles& files);

/// As in "by a rankfile".
std::string way_of(const JobLayout& layout);

}  // namespace rankfit
