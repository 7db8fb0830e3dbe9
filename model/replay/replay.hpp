#pragma once

#include "model/replay/transfers.hpp"

namespace rankfit {

/// In seconds of the mean rank, over the steps that count.
struct ReplayedTime {
  double recorded = 0;
  double replayed = 0;

  double ratio() const { return recorded > 0 ? replayed / recorded : 1; }
};

/// Runs the stretch again, with its computing and its dependencies. docs/prediction.md has the rules.
ReplayedTime replay(const Stretch& stretch, const Routes& routes, const Slowness& slowness);

/// When a message left, when it arrived, and when its receiver began to wait for it. Negative if never.
struct Journey {
  double started = -1;
  double arrived = -1;
  double awaited = -1;
};

/// Of each message, in a replay at the routes' own speeds.
std::vector<Journey> journeys_in(const Stretch& stretch, const Routes& routes);

/// On an ideal network, where a message takes no time.
ReplayedTime replay_ideally(const Stretch& stretch);

}  // namespace rankfit
