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

Baseline baseline_for(const Profile& profile, const Machine& machine, const Launcher& launcher);

}  // namespace rankfit
