#include "model/replay/recorded_waits.hpp"

#include <algorithm>
#include <cmath>

#include "model/replay/clock_offsets.hpp"

namespace rankfit {

RecordedWaits::RecordedWaits(const Stretch& stretch, const Routes& routes,
                             std::span<const std::uint32_t> host_of)
    : stretch_(stretch), routes_(routes) {
  const std::vector<double> offsets = clock_offsets(stretch, host_of);
  const double least = std::ranges::min(offsets);
  std::vector<float> starts(stretch.messages.size() + stretch.collectives.size(), 0);
  for (std::uint32_t rank = 0; rank < stretch.ranks(); ++rank)
    add_rank(rank, offsets[host_of[rank]] - least, starts);
  starts_.reserve(starts.size());
  for (std::uint32_t transfer = 0; transfer < starts.size(); ++transfer)
    starts_.push_back({starts[transfer], transfer});
  std::ranges::stable_sort(starts_, {}, &Start::time);
}

void RecordedWaits::add_rank(std::uint32_t rank, double offset, std::vector<float>& starts) {
  using Kind = Stretch::Step::Kind;
  const auto first_collective = static_cast<std::uint32_t>(stretch_.messages.size());
  auto earlier = static_cast<float>(stretch_.starts[rank] + offset);
  float computing = 0;
  bool is_known = true;
  for (const Stretch::Step& step : stretch_.steps_of(rank)) {
    const auto time = static_cast<float>(step.time + offset);
    const auto start_no_sooner = [&](std::uint32_t transfer) {
      starts[transfer] = std::max(starts[transfer], time);
    };
    computing += step.computing;
    switch (step.kind) {
      case Kind::send:
      case Kind::receive:
        if (step.kind == Kind::send || !is_eager(stretch_.messages[step.item])) start_no_sooner(step.item);
        break;
      case Kind::enter:
        if (stretch_.collectives[step.item].needs(Rank(rank))) start_no_sooner(first_collective + step.item);
        break;
      case Kind::await_send:
      case Kind::await_receive:
        awaited_.push_back(2 * step.item + (step.kind == Kind::await_receive ? 1 : 0));
        break;
      case Kind::await_collective:
        if (stretch_.collectives[step.item].holds_up(Rank(rank)))
          awaited_.push_back(2 * (first_collective + step.item) + 1);
        break;
      case Kind::unmatched:
      case Kind::other_call:
        is_known = false;
    }
    if (!step.ends_call) continue;
    const std::size_t kept = waits_.empty() ? 0 : waits_.back().last_awaited;
    if (!is_known || !step.counts) awaited_.resize(kept);
    if (awaited_.size() > kept)
      waits_.push_back({earlier + computing, time, static_cast<std::uint32_t>(awaited_.size())});
    if (step.counts) recorded_ += time - earlier;
    earlier = time;
    computing = 0;
    is_known = true;
  }
}

Misfit RecordedWaits::misfit(const Slowness& slowness) const {
  Transfers transfers(stretch_, routes_, slowness);
  const auto first_collective = static_cast<std::uint32_t>(stretch_.messages.size());
  std::vector<float> times(2 * starts_.size());
  for (const auto& [now, transfer] : starts_) {
    const Transfers::Times done =
        transfer < first_collective
            ? transfers.start_message(transfer, now)
            : Transfers::Times{0, transfers.start_collective(transfer - first_collective, now)};
    times[2 * std::size_t{transfer}] = static_cast<float>(done.sent);
    times[2 * std::size_t{transfer} + 1] = static_cast<float>(done.arrived);
  }
  Misfit sum;
  std::uint32_t next = 0;
  for (const Wait& wait : waits_) {
    float end = wait.begin;
    for (; next < wait.last_awaited; ++next) end = std::max(end, times[awaited_[next]]);
    sum.over += std::max(0.0F, end - wait.end);
    sum.under += std::max(0.0F, wait.end - end);
  }
  return recorded_ > 0 ? Misfit{sum.over / recorded_, sum.under / recorded_} : Misfit{};
}

}  // namespace rankfit
