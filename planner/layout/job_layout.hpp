#pragma once

#include <string>
#include <vector>

#include "emitters/formats.hpp"
#include "profiler/format/profile.hpp"

namespace rankfit {

/// The placement that the job gets without rankfit.
struct Baseline {
  Placement placement;
  std::string origin;
  std::vector<std::string> notes;
};

/// A machine whose slots are cut for a job, and where the job's ranks are by default.
struct JobLayout {
  Machine machine;
  Baseline baseline;
};

struct LayoutRequest {
  const Profile& profile;
  const Job& job;
  const Launcher& launcher;                     // whose default it is
  std::optional<std::uint32_t> cores_per_rank;  // by default, as the launch line or the profile has them
  std::string input;                            // the file that has the ranks
};

JobLayout lay_out(MachineParts parts, const LayoutRequest& request);

}  // namespace rankfit
