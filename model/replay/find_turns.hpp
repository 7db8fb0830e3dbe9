#pragma once

#include "model/replay/sample_replay.hpp"
#include "model/turns.hpp"

namespace rankfit {

/// From a replay in which all messages go at the same speed, so that the recorded placement leaves no mark.
Turns find_turns(std::span<const Stretch> sample, TimeModel::Path path);

}  // namespace rankfit
