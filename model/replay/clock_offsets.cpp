#include "model/replay/clock_offsets.hpp"

#include <algorithm>
#include <cmath>
#include <map>

namespace rankfit {
namespace {

using Kind = Stretch::Step::Kind;

/// The least time that anything took to another host and from it, by the two clocks.
struct Delays {
  double there = HUGE_VAL;
  double back = HUGE_VAL;
};
using DelaysOfHosts = std::vector<std::map<std::uint32_t, Delays>>;

DelaysOfHosts least_delays(const Stretch& stretch, std::span<const std::uint32_t> host_of) {
  DelaysOfHosts hosts(std::ranges::max(host_of) + 1);
  const auto note = [&](std::uint32_t from, std::uint32_t to, double delay) {
    if (host_of[from] == host_of[to]) return;
    double& there = hosts[host_of[from]][host_of[to]].there;
    if (delay < there) there = hosts[host_of[to]][host_of[from]].back = delay;
  };
  // A collective counts as messages between its root and each other member.
  std::vector<float> sent(stretch.messages.size());
  std::vector<float> root_entered(stretch.collectives.size());
  std::vector<float> root_left(stretch.collectives.size(), HUGE_VALF);
  const auto for_each_step = [&](auto visit) {
    for (std::uint32_t rank = 0; rank < stretch.ranks(); ++rank) {
      for (const Stretch::Step& step : stretch.steps_of(rank)) visit(rank, step);
    }
  };
  for_each_step([&](std::uint32_t rank, const Stretch::Step& step) {
    if (step.kind == Kind::send) sent[step.item] = step.time;
    if ((step.kind == Kind::enter || step.kind == Kind::await_collective) &&
        stretch.collectives[step.item].root == Rank(rank))
      (step.kind == Kind::enter ? root_entered : root_left)[step.item] = step.time;
  });
  for_each_step([&](std::uint32_t rank, const Stretch::Step& step) {
    if (step.kind == Kind::await_receive)
      note(stretch.messages[step.item].from.value, rank, step.time - sent[step.item]);
    if (step.kind != Kind::enter && step.kind != Kind::await_collective) return;
    const Stretch::Collective& call = stretch.collectives[step.item];
    if (stretch.patterns[call.pattern].is_one_round) return;  // some members may have nothing for each other
    if (step.kind == Kind::enter && call.holds_up(call.root))
      note(rank, call.root.value, root_left[step.item] - step.time);
    if (step.kind == Kind::await_collective && call.holds_up(Rank(rank)))
      note(call.root.value, rank, step.time - root_entered[step.item]);
  });
  return hosts;
}

}  // namespace

std::vector<double> clock_offsets(const Stretch& stretch, std::span<const std::uint32_t> host_of) {
  const DelaysOfHosts hosts = least_delays(stretch, host_of);
  std::vector<double> offsets(hosts.size(), 0);
  enum class State : std::uint8_t { unseen, queued, set };
  std::vector<State> states(hosts.size(), State::unseen);
  std::vector<std::uint32_t> queue;
  for (std::uint32_t first = 0; first < hosts.size(); ++first) {
    if (states[first] == State::unseen) queue = {first};
    for (std::size_t next = 0; next < queue.size(); ++next) {
      const std::uint32_t host = queue[next];
      double least = -HUGE_VAL;
      double most = HUGE_VAL;
      for (const auto& [other, delays] : hosts[host]) {
        if (states[other] == State::unseen) states[other] = State::queued, queue.push_back(other);
        if (states[other] != State::set) continue;
        least = std::max(least, offsets[other] - delays.back);
        most = std::min(most, offsets[other] + delays.there);
      }
      if (least > 0 || most < 0)
        offsets[host] = std::isinf(least) ? most : std::isinf(most) ? least : (least + most) / 2;
      states[host] = State::set;
    }
    queue.clear();
  }
  return offsets;
}

}  // namespace rankfit
