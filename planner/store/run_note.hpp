#pragma once

#include "planner/store/recordings.hpp"
#include "planner/store/run_log.hpp"

namespace rankfit {

/// What was known of a run before it started. It is all that whoever concludes the run needs.
struct RunNote {
  /// Where the traffic that the run is expected to have comes from.
  enum class Source {
    none,       ///< The job is to be recorded.
    recording,  ///< The first of `kin`.
    loose,      ///< A profile in the store's folder that has no recording yet.
    given,      ///< The user's own input, so the store only keeps the history.
  };

  LoggedRun run;
  Source source = Source::none;
  std::optional<TrafficSignature> expected;
  std::string folder;  // in which the ranks start
  Identity identity;
  bool is_variant = false;
  std::vector<RecordingName> kin;
  std::vector<RecordingName> outdated;
  std::string length_key;  // for a given input
  bool was_planned = false;
  bool was_declined_unasked = false;  // as in MeasuredRun
  bool links_mpi = false;
  std::uint32_t spared_nodes = 0;  // that the placement leaves empty
  std::uint32_t threads = 0;       // that the environment gives a rank
  std::uint64_t binding = 0;       // as in MeasuredRun
  std::uint32_t granted_cpus = 0;  // by Slurm, on the job's fullest host; 0 outside Slurm
  bool was_mended = false;
  bool keeps_order = false;  // so that the mending is all that rankfit did
};

}  // namespace rankfit
