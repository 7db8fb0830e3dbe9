#pragma once

#include <memory>

#include "model/replay/learned_run.hpp"
#include "planner/layout/job_layout.hpp"

namespace rankfit {

/// The layout's profile, fitted to its machine. Null if the profile cannot be replayed, or if neither it nor
/// the machine says anything of the network's speed.
std::shared_ptr<const LearnedRun> learn_from_profile(const JobLayout& layout, int threads);

}  // namespace rankfit
