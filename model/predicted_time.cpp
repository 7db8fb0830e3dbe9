#include "model/predicted_time.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "core/parallel.hpp"
#include "model/gpu_paths.hpp"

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

/// What the messages of a placement ask of the links and of their senders.
struct MessageLoads {
  struct Bundle {
    Rank from;
    Port to{0};
    Turn turn = 0;
    double bytes = 0;
    double messages = 0;
    double seconds = 0;
  };

  MessageLoads(const TimeModel& time_model, const Placement& slots)
      : model(time_model),
        placement(slots),
        own(slots.size(), 0),
        bytes_in_turn(model.turn_count(), std::vector<double>(model.links().links().size(), 0)) {
    ports.reserve(slots.size());
    for (const Slot slot : slots) ports.push_back(model.links().port_of(slot));
  }

  bool is_remote(Rank from, Rank to) const { return ports[from.value].host != ports[to.value].host; }
  const TimeModel::Path& path_between(Rank from, Rank to) const {
    return model.path_at(model.machine().common_level(placement[from.value], placement[to.value]));
  }

  /// A `share` of the bytes takes as many messages as all of them. A rank's flows to one port often follow
  /// each other, and then take their way together.
  void cross_network(const Flow& flow, double seconds_per_byte, double share = 1) {
    const Turn turn = model.timing_of(flow.from, flow.to).turn;
    if (flow.from != bundle.from || ports[flow.to.value] != bundle.to || turn != bundle.turn) {
      send_bundle();
      bundle = {flow.from, ports[flow.to.value], turn};
    }
    const double bytes = share * static_cast<double>(flow.volume.bytes);
    bundle.bytes += bytes;
    bundle.messages += static_cast<double>(flow.volume.messages);
    bundle.seconds += bytes * seconds_per_byte;
  }

  void send_bundle() {
    const Bundle sent = std::exchange(bundle, {});
    if (sent.bytes == 0 && sent.messages == 0) return;
    const LinkMap& map = model.links();
    double* const link_bytes = bytes_in_turn[sent.turn].data();
    double latency = 0;
    map.follow(ports[sent.from.value], sent.to, [&](std::uint32_t link) {
      link_bytes[link] += sent.bytes;
      latency += map.latency_of(link);
    });
    own[sent.from.value] += sent.seconds + sent.messages * latency;
  }

  void add(const Flow& flow) {
    if (is_remote(flow.from, flow.to)) return cross_network(flow, model.seconds_per_remote_byte());
    if (flow.from == flow.to) return;
    const Slot from = placement[flow.from.value];
    const auto bytes = static_cast<double>(flow.volume.bytes);
    own[flow.from.value] +=
        path_between(flow.from, flow.to).seconds(bytes, static_cast<double>(flow.volume.messages));
    if (model.crosses_bus(from, placement[flow.to.value]))
      bytes_in_turn.front()[model.links().bus_of(model.machine().host_of(from))] += bytes;
  }

  void add(const Flow& flow, const GpuPaths& gpus) {
    if (is_remote(flow.from, flow.to)) return cross_network(flow, gpus.seconds_over_pcie());
    if (flow.from == flow.to) return;
    // The cores have no part in it.
    const TimeModel::Path path{model.path_at(0).latency, gpus.seconds_per_byte(flow.from, flow.to)};
    own[flow.from.value] +=
        path.seconds(static_cast<double>(flow.volume.bytes), static_cast<double>(flow.volume.messages));
  }

  /// NCCL runs several rings or trees at once, which leave a host through different members and their NICs.
  void add(const GpuGroup& group, const GpuPaths& gpus) {
    const GroupLayout layout(group, members_at(model.machine(), placement));
    layout.for_each_edge([&](const Flow& flow, std::size_t from_host, std::size_t to_host) {
      if (from_host == to_host) return add(flow, gpus);
      const std::span<const std::uint32_t> senders = layout.members_on(from_host);
      const std::span<const std::uint32_t> receivers = layout.members_on(to_host);
      const std::size_t ways = std::max(senders.size(), receivers.size());
      for (std::size_t way = 0; way < ways; ++way)
        cross_network({group.members[senders[way % senders.size()]],
                       group.members[receivers[way % receivers.size()]], flow.volume},
                      gpus.seconds_over_pcie(), 1 / static_cast<double>(ways));
    });
  }

  const TimeModel& model;
  const Placement& placement;
  std::vector<double> own;
  std::vector<std::vector<double>> bytes_in_turn;
  std::vector<Port> ports;  // of each rank
  Bundle bundle;
};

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
  time.has_untimed_part = has_untimed_part(traffic);
  MessageLoads loads(model, placement);
  for (const Flow& flow : traffic.gpu ? traffic.gpu->other_flows : traffic.flows) loads.add(flow);
  if (traffic.gpu) {
    const GpuPaths gpus(machine, placement);
    for (const Flow& flow : traffic.gpu->sends) loads.add(flow, gpus);
    for (const GpuGroup& group : traffic.gpu->groups) loads.add(group, gpus);
  }
  loads.send_bundle();
  for (const AllToAll& all_to_all : traffic.all_to_alls)
    model.add_all_to_all(all_to_all, placement, loads.bytes_in_turn.front(), loads.own);
  time.own_seconds = std::ranges::max(loads.own);
  add_work(model, placement, time);
  for (const std::vector<double>& bytes : loads.bytes_in_turn) add_turn(map, bytes, time);
  const auto seconds_on = [&](std::uint32_t link) {
    return time.link_bytes[link] * map.links()[link].seconds_per_byte;
  };
  for (std::uint32_t link = 0; link < map.links().size(); ++link) {
    if (seconds_on(link) > seconds_on(time.busiest_link)) time.busiest_link = link;
  }
  return time;
}

std::array<PredictedTime, 2> predicted_times(const Traffic& traffic, const TimeModel& first_model,
                                             const Placement& first, const TimeModel& second_model,
                                             const Placement& second) {
  std::array<PredictedTime, 2> times;
  const bool are_same = &first_model == &second_model && first == second;
  parallel_for(are_same ? 1 : 2, [&](std::size_t i) {
    times[i] =
        i == 0 ? predicted_time(traffic, first_model, first) : predicted_time(traffic, second_model, second);
  });
  if (are_same) times[1] = times[0];
  return times;
}

}  // namespace rankfit
