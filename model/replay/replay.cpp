#include "model/replay/replay.hpp"

#include <algorithm>
#include <queue>
#include <utility>

namespace rankfit {
namespace {

using Step = Stretch::Step;

constexpr double unknown = -1;

class Replay {
 public:
  Replay(const Stretch& stretch, const Routes& routes, const Slowness& slowness)
      : stretch_(stretch),
        transfers_(stretch, routes, slowness),
        other_calls_(slowness.other_calls),
        messages_(stretch.messages.size()),
        collectives_(stretch.collectives.size()) {
    for (std::uint32_t rank = 0; rank < stretch.ranks(); ++rank) {
      const double start = stretch.starts[rank];
      ranks_.push_back({stretch.first_step[rank], start, start, start});
      ready_.emplace(start, rank);
    }
  }

  ReplayedTime run() {
    do {
      while (!ready_.empty()) {
        const std::uint32_t rank = ready_.top().second;
        ready_.pop();
        advance(rank);
      }
    } while (release_stuck_ranks());
    const double ranks = stretch_.ranks();
    return {sum_.recorded / ranks, sum_.replayed / ranks};
  }

  std::vector<Journey> journeys() const {
    std::vector<Journey> all;
    all.reserve(messages_.size());
    for (const MessageState& one : messages_) all.push_back({one.started, one.times.arrived, one.awaited});
    return all;
  }

 private:
  struct RankState {
    std::size_t next;
    double clock;
    double replayed_mark;  // the end of its last call
    double recorded_mark;
    double call_start = 0;      // the end of its last computing
    bool has_computed = false;  // before its next step
    bool is_blocked = false;
    bool skips_wait = false;
  };
  struct MessageState {
    Transfers::Times times{unknown, unknown};
    float started = unknown;
    float awaited = unknown;
    std::uint8_t posts = 0;
  };
  struct CollectiveState {
    double finished = unknown;
    std::uint32_t entered = 0;
    std::vector<std::uint32_t> waiting;
  };

  /// Links are taken in the order of time, so a rank gives way before it posts if another is behind it.
  void advance(std::uint32_t rank) {
    RankState& state = ranks_[rank];
    for (; state.next < stretch_.first_step[rank + 1]; ++state.next) {
      const Step& step = stretch_.steps[state.next];
      if (!std::exchange(state.has_computed, true) && step.computing > 0)
        state.call_start = state.clock += step.computing;
      if (may_start_transfer(step) && !ready_.empty() && ready_.top().first < state.clock)
        return ready_.emplace(state.clock, rank);
      const double done = take(rank, step);
      state.is_blocked = !std::exchange(state.skips_wait, false) && done == unknown;
      if (state.is_blocked) return;
      state.clock = std::max(state.clock, done);
      state.has_computed = false;
      if (step.ends_call) account_for(step, state);
    }
  }

  bool may_start_transfer(const Step& step) const {
    return step.kind == Step::Kind::send || step.kind == Step::Kind::enter ||
           (step.kind == Step::Kind::receive && !is_eager(stretch_.messages[step.item]));
  }

  /// Returns when the step is done, if that is known yet.
  double take(std::uint32_t rank, const Step& step) {
    const double now = ranks_[rank].clock;
    switch (step.kind) {
      case Step::Kind::send:
      case Step::Kind::receive:
        post(step, now);
        return now;
      case Step::Kind::enter:
        enter(rank, step.item, now);
        return now;
      case Step::Kind::await_send:
        return messages_[step.item].times.sent;
      case Step::Kind::await_receive:
        messages_[step.item].awaited = static_cast<float>(ranks_[rank].call_start);
        return messages_[step.item].times.arrived;
      case Step::Kind::await_collective:
        return await_collective(rank, step.item);
      case Step::Kind::unmatched:
        return now + step.pause;
      case Step::Kind::other_call:
        return now + step.pause * other_calls_;
    }
    return now;
  }

  void account_for(const Step& step, RankState& state) {
    const double recorded = step.time - std::exchange(state.recorded_mark, step.time);
    const double replayed = state.clock - std::exchange(state.replayed_mark, state.clock);
    if (!step.counts) return;
    sum_.recorded += recorded;
    sum_.replayed += replayed;
  }

  void post(const Step& step, double now) {
    const Stretch::Message& message = stretch_.messages[step.item];
    MessageState& state = messages_[step.item];
    ++state.posts;
    if (is_eager(message) ? step.kind != Step::Kind::send : state.posts < 2) return;
    state.started = static_cast<float>(now);
    state.times = transfers_.start_message(step.item, now);
    wake_if_awaits(message.from.value, Step::Kind::await_send, step.item, state.times.sent);
    wake_if_awaits(message.to.value, Step::Kind::await_receive, step.item, state.times.arrived);
  }

  void enter(std::uint32_t rank, std::uint32_t item, double now) {
    const Stretch::Collective& call = stretch_.collectives[item];
    CollectiveState& state = collectives_[item];
    if (!call.needs(Rank(rank))) return;
    if (call.shape != Stretch::Collective::Shape::from_root && ++state.entered < call.members) return;
    state.finished = transfers_.start_collective(item, now);
    for (const std::uint32_t member : std::exchange(state.waiting, {}))
      wake_if_awaits(member, Step::Kind::await_collective, item, state.finished);
  }

  double await_collective(std::uint32_t rank, std::uint32_t item) {
    if (!stretch_.collectives[item].holds_up(Rank(rank))) return ranks_[rank].clock;
    if (collectives_[item].finished == unknown) collectives_[item].waiting.push_back(rank);
    return collectives_[item].finished;
  }

  void wake_if_awaits(std::uint32_t rank, Step::Kind kind, std::uint32_t item, double time) {
    RankState& state = ranks_[rank];
    if (!state.is_blocked || stretch_.steps[state.next].kind != kind ||
        stretch_.steps[state.next].item != item)
      return;
    state.is_blocked = false;
    ready_.emplace(std::max(state.clock, time), rank);
  }

  /// A wrong match, or a library that buffers larger messages, leaves ranks waiting for each other. Those
  /// whose waits really ended first go on.
  bool release_stuck_ranks() {
    std::vector<std::pair<float, std::uint32_t>> stuck;
    for (std::uint32_t rank = 0; rank < ranks_.size(); ++rank) {
      if (ranks_[rank].is_blocked) stuck.emplace_back(stretch_.steps[ranks_[rank].next].time, rank);
    }
    std::ranges::sort(stuck);
    stuck.resize((stuck.size() + 7) / 8);
    for (const auto& [time, rank] : stuck) {
      ranks_[rank].is_blocked = false;
      ranks_[rank].skips_wait = true;
      ready_.emplace(ranks_[rank].clock, rank);
    }
    return !stuck.empty();
  }

  const Stretch& stretch_;
  Transfers transfers_;
  double other_calls_;
  std::vector<RankState> ranks_;
  std::vector<MessageState> messages_;
  std::vector<CollectiveState> collectives_;
  using Ready = std::pair<double, std::uint32_t>;
  std::priority_queue<Ready, std::vector<Ready>, std::greater<>> ready_;
  ReplayedTime sum_;
};

}  // namespace

ReplayedTime replay(const Stretch& stretch, const Routes& routes, const Slowness& slowness) {
  return Replay(stretch, routes, slowness).run();
}

std::vector<Journey> journeys_in(const Stretch& stretch, const Routes& routes) {
  Replay replayed(stretch, routes, {});
  replayed.run();
  return replayed.journeys();
}

ReplayedTime replay_ideally(const Stretch& stretch) {
  return replay(stretch, Routes(stretch, {0, 0}), {.other_calls = 0});
}

}  // namespace rankfit
