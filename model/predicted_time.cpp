#include "model/predicted_time.hpp"

#include <algorithm>
#include <numeric>

namespace rankfit {
namespace {

void add_work(const TimeModel& model, const Placement& placement, PredictedTime& time) {
  std::vector<double> memory(model.memory().ways(), 0);
  for (std::uint32_t rank = 0; rank < model.work().size(); ++rank) {
    time.compute_seconds = std::max(time.compute_seconds, model.compute_seconds(rank, placement[rank]));
    model.memory().draw(placement[rank], model.work()[rank].memory_bytes,
                        [&](std::uint32_t way, double seconds) { memory[way] += seconds; });
  }
  time.memory_seconds = std::max(model.least_memory_seconds(), std::ranges::max(memory));
}

void add_turn(const LinkMap& map, const std::vector<double>& bytes, PredictedTime& time) {
  PredictedTime::TurnPeak busiest{};
  double busiest_known = 0;
  std::vector<double> by_kind(map.kinds().size(), 0);
  for (std::uint32_t i = 0; i < bytes.size(); ++i) {
    const Link& link = map.links()[i];
    const double seconds = bytes[i] * link.seconds_per_byte;
    if (seconds > busiest.seconds) busiest = {i, seconds};
    if (!map.kinds()[link.kind].is_a_guess) busiest_known = std::max(busiest_known, seconds);
    by_kind[link.kind] = std::max(by_kind[link.kind], seconds);
    time.link_bytes[i] += bytes[i];
  }
  time.turn_peaks.push_back(busiest);
  time.link_seconds += busiest.seconds;
  time.least_link_seconds += busiest_known;
  time.most_link_seconds += std::accumulate(by_kind.begin(), by_kind.end(), 0.0);
  for (std::size_t kind = 0; kind < by_kind.size(); ++kind)
    time.network_seconds += map.kinds()[kind].name == "bus" ? 0 : by_kind[kind];
}

}  // namespace

bool gives_rates(const LinkMap& map, const Machine& machine) {
  const Speeds::Values& given = machine.parts().speeds.bandwidths;
  if (machine.hosts().size() == 1) return given.contains("core");
  return std::ranges::any_of(
      map.kinds(), [&](const LinkKind& kind) { return kind.name != "bus" && given.contains(kind.name); });
}

PredictedTime predicted_time(const Traffic& traffic, const TimeModel& model, const Placement& placement) {
  const Machine& machine = model.machine();
  const LinkMap& map = model.links();
  PredictedTime time;
  time.has_rates = gives_rates(map, machine);
  time.link_bytes.resize(map.links().size());
  std::vector<std::vector<double>> bytes_in_turn(model.turn_count(), time.link_bytes);
  std::vector<double> own(traffic.ranks, 0);
  for (const Flow& flow : traffic.flows) {
    const Slot from = placement[flow.from.value];
    const Slot to = placement[flow.to.value];
    const auto bytes = static_cast<double>(flow.volume.bytes);
    const auto messages = static_cast<double>(flow.volume.messages);
    if (machine.host_of(from) != machine.host_of(to)) {
      own[flow.from.value] += bytes * model.seconds_per_remote_byte();
      std::vector<double>& link_bytes = bytes_in_turn[model.timing_of(flow.from, flow.to).turn];
      map.follow(machine.host_of(from), machine.host_of(to), [&](std::uint32_t link) {
        link_bytes[link] += bytes;
        own[flow.from.value] += messages * map.latency_of(link);
      });
    } else if (from != to) {
      own[flow.from.value] += model.path_at(machine.common_level(from, to)).seconds(bytes, messages);
      if (model.crosses_bus(from, to)) bytes_in_turn.front()[map.bus_of(machine.host_of(from))] += bytes;
    }
  }
  for (const AllToAll& all_to_all : traffic.all_to_alls)
    model.add_all_to_all(all_to_all, placement, bytes_in_turn.front(), own);
  time.own_seconds = std::ranges::max(own);
  add_work(model, placement, time);
  for (const std::vector<double>& bytes : bytes_in_turn) add_turn(map, bytes, time);
  const auto seconds_on = [&](std::uint32_t link) {
    return time.link_bytes[link] * map.links()[link].seconds_per_byte;
  };
  for (std::uint32_t link = 0; link < map.links().size(); ++link) {
    if (seconds_on(link) > seconds_on(time.busiest_link)) time.busiest_link = link;
  }
  return time;
}

}  // namespace rankfit
