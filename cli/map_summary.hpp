#pragma once

#include <string>

#include "emitters/formats.hpp"
#include "mapper/mapper.hpp"
#include "profiler/format/profile.hpp"

namespace rankfit {

struct MapOutcome {
  const Profile& profile;
  const Machine& machine;
  const Launcher& launcher;  // of the baseline
  const Format& format;
  const std::string& output;
  Figures before;
  const Mapping& mapping;
};

/// The figures before and after, the verdict, and the launch line.
std::string summarise(const MapOutcome& outcome);

}  // namespace rankfit
