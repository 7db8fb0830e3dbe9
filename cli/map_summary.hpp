#pragma once

#include <string>

#include "cli/baseline.hpp"
#include "mapper/mapper.hpp"
#include "profiler/format/profile.hpp"

namespace rankfit {

struct MapOutcome {
  const Profile& profile;
  const Machine& machine;
  const Baseline& baseline;
  const Format& format;
  const std::string& output;
  const Mapping& mapping;
};

/// The figures before and after, the verdict, and the launch line.
std::string summarise(const MapOutcome& outcome);

}  // namespace rankfit
