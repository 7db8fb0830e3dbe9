#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "mapper/verdict.hpp"
#include "planner/layout/job_layout.hpp"
#include "planner/store/store.hpp"

namespace rankfit {

/// Where a job's ranks should go, and whether that is worth it.
struct Plan {
  Mapping mapping;
  Objective objective;
  std::optional<Prediction> prediction;  // if the objective was time
  Verdict verdict;
  bool is_cached = false;                       // from an earlier search
  std::shared_ptr<const LearnedRun> learned{};  // if the profile was replayed
  std::vector<std::string> notes{};             // on constraints that the user may not expect
};

/// A store that keeps the results of searches.
struct PlanCache {
  Store store;
  bool is_read = true;
  bool is_written = true;
};

struct PlanExtras {
  bool wants_lower_bound = false;
  std::optional<PlanCache> cache{};
  LaterRuns later_runs{};
};

/// Every command gets its placement from here, so that none can promise what another does not do. Throws
/// InputError if the options do not suit the job.
Plan make_plan(const JobLayout& layout, const PlanOptions& options, const PlanExtras& extras = {});

/// What `make_plan` asks of the mapper.
MapRequest request_for(const JobLayout& layout, const PlanOptions& options);

/// Those that a machine has, its default first.
std::vector<Objective> objectives_of(const Machine& machine);

/// Against the baseline, for a placement on the layout's machine or on another choice of its cores. Nothing
/// if it has no links.
std::optional<Prediction> prediction_for(const JobLayout& layout, Placed placed, const LearnedRun* learned);

/// What the user should know if a device was asked for that a host lacks.
std::vector<std::string> device_notes(const Machine& machine, DeviceChoice devices);

}  // namespace rankfit
