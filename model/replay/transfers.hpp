#pragma once

#include <algorithm>
#include <vector>

#include "model/replay/routes.hpp"

namespace rankfit {

/// How long things take, as multiples of what the machine's speeds say.
struct Slowness {
  double nic = 1;
  double assumed_links = 1;  // between switches, with no bandwidth given
  double given_links = 1;
  double network_latency = 1;
  double copying = 1;  // and the buses
  double local_latency = 1;
  double delay = 0;  // seconds for each message, wherever it goes
  double other_calls = 1;
};

inline bool is_eager(const Stretch::Message& message) {
  return message.bytes <= Stretch::largest_eager_message || !message.has_receive;
}

/// Times the transfers of a stretch, which must be started in the order of time. Each link, and each rank's
/// copying, serves what reaches it in turn.
class Transfers {
 public:
  struct Times {
    double sent;  // when the sender may go on
    double arrived;
  };

  Transfers(const Stretch& stretch, const Routes& routes, const Slowness& slowness)
      : stretch_(stretch), routes_(routes), slowness_(slowness), copying_until_(stretch.ranks(), 0) {
    links_.reserve(routes.link_types().size());
    for (const Routes::LinkType type : routes.link_types()) {
      links_.push_back({type == Routes::LinkType::nic       ? slowness.nic
                        : type == Routes::LinkType::bus     ? slowness.copying
                        : type == Routes::LinkType::assumed ? slowness.assumed_links
                                                            : slowness.given_links});
    }
  }

  Times start_message(std::uint32_t item, double now) {
    const Stretch::Message& message = stretch_.messages[item];
    const Routes::Route& route = routes_.of_message(item);
    double& copied = copying_until_[message.from.value];
    copied = std::max(copied, now) + route.copying * slowness_.copying;
    const double arrived = carry(route, now, copied);
    return {is_eager(message) ? copied : arrived, arrived};
  }

  /// Returns when it is over.
  double start_collective(std::uint32_t item, double now) {
    const Routes::Route& route = routes_.of_pattern(stretch_.collectives[item].pattern);
    return carry(route, now, now + route.copying * slowness_.copying);
  }

 private:
  struct LinkState {
    double slowness;
    double busy_until = 0;
  };

  double carry(const Routes::Route& route, double now, double copied) {
    double passed = copied;
    for (const Routes::Load& load : routes_.loads_of(route)) {
      LinkState& link = links_[load.link];
      link.busy_until = std::max(link.busy_until, now) + load.seconds * link.slowness;
      passed = std::max(passed, link.busy_until);
    }
    return passed + route.local_latency * slowness_.local_latency +
           route.network_latency * slowness_.network_latency + route.rounds * slowness_.delay;
  }

  const Stretch& stretch_;
  const Routes& routes_;
  Slowness slowness_;
  std::vector<double> copying_until_;
  std::vector<LinkState> links_;
};

}  // namespace rankfit
