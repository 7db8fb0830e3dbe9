#pragma once

#include <functional>

#include "planner/store/recordings.hpp"

namespace rankfit {

/// What a store knows of a job.
struct Recognition {
  std::optional<Recording> recording;   // that has its traffic
  bool is_variant = false;              // of that job, in something that does not count
  std::vector<RecordingName> kin;       // that one first, and the others whose runs compare with this job's
  std::vector<RecordingName> outdated;  // of this job, but of no use
  std::string reason;                   // why there is none
  std::optional<TrafficSignature>
      nearest_traffic;  // of a recording that differs only in what may stop counting
  Identity identity;    // with the inputs of the nearest recording
};

/// `seen_like` gives the job with the inputs that a recorded one had.
Recognition recognise(const Store& store, const Identity& job, const std::string& working_folder,
                      const std::function<Identity(const Identity&)>& seen_like);

}  // namespace rankfit
