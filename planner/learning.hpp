#pragma once

#include <memory>
#include <optional>

#include "model/replay/learned_run.hpp"
#include "planner/evidence/measured_runs.hpp"
#include "planner/layout/job_layout.hpp"

namespace rankfit {

/// The layout's profile, fitted to its machine. Null if the profile cannot be replayed, or if neither it nor
/// the machine says anything of the network's speed.
std::shared_ptr<const LearnedRun> learn_from_profile(const JobLayout& layout, int threads);

/// The latest runs that did the work of the recorded one, which has that id, if it was on as many nodes.
LaterRuns later_runs_of(std::span<const MeasuredRun> runs, const std::string& id, std::uint32_t nodes);

/// Whether the replays of a plan leave most of the time limit to its search. It goes by their size, not by a
/// clock, so that a plan is repeatable.
bool can_afford_replay(const Profile& profile, std::optional<double> time_limit);

}  // namespace rankfit
