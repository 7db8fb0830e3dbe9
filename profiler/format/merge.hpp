#pragma once

#include <iosfwd>
#include <span>
#include <string>

namespace rankfit {

/// Writes one profile with the traffic and the times of several runs of a job, added up.
void merge_profiles(std::span<const std::string> paths, std::ostream& out);

}  // namespace rankfit
