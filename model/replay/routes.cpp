#include "model/replay/routes.hpp"

#include <algorithm>
#include <bit>
#include <map>
#include <utility>

namespace rankfit {
namespace {

using Route = Routes::Route;

/// What MPI and the network add to a message, about.
constexpr int header_bytes = 100;

/// Calls `load` with each link of the way.
template <class AddLoad>
Route way_between(const TimeModel& model, Slot from, Slot to, double bytes, AddLoad load) {
  const Machine& machine = model.machine();
  const LinkMap& map = model.links();
  Route route;
  if (machine.host_of(from) == machine.host_of(to)) {
    const TimeModel::Path& path = model.path_at(machine.common_level(from, to));
    route.copying = static_cast<float>(bytes * path.seconds_per_byte);
    route.local_latency = static_cast<float>(path.latency);
    if (model.crosses_bus(from, to)) load(map.bus_of(machine.host_of(from)));
    return route;
  }
  route.copying = static_cast<float>(bytes * model.seconds_per_remote_byte());
  map.follow(map.port_of(from), map.port_of(to), [&](std::uint32_t link) {
    route.network_latency += static_cast<float>(map.latency_of(link));
    load(link);
  });
  return route;
}

void keep_greater(Route& most, const Route& route) {
  for (float Route::*part : {&Route::copying, &Route::local_latency, &Route::network_latency, &Route::rounds})
    most.*part = std::max(most.*part, route.*part);
}

/// Its messages are under way together, so their latencies count as those of a tree's levels.
Route all_to_all_route(const AllToAll& all_to_all, const TimeModel& model, const Placement& placement,
                       std::map<std::uint32_t, double>& link_bytes) {
  std::vector<double> bytes(model.links().links().size(), 0);
  std::vector<double> own_seconds(placement.size(), 0);
  model.add_all_to_all({all_to_all.members, {all_to_all.per_pair.bytes + header_bytes, 0}}, placement, bytes,
                       own_seconds);
  for (std::uint32_t link = 0; link < bytes.size(); ++link) {
    if (bytes[link] > 0) link_bytes[link] += bytes[link];
  }
  const auto [lowest, highest] =
      std::ranges::minmax(all_to_all.members, {}, [&](Rank rank) { return placement[rank.value]; });
  Route route =
      way_between(model, placement[lowest.value], placement[highest.value], 0, [](std::uint32_t) {});
  route.copying = static_cast<float>(std::ranges::max(own_seconds));
  route.rounds = static_cast<float>(std::bit_width(all_to_all.members.size() - 1));
  route.local_latency *= route.rounds;
  route.network_latency *= route.rounds;
  return route;
}

Route pattern_route(const Stretch::Pattern& pattern, const TimeModel& model, const Placement& placement,
                    std::map<std::uint32_t, double>& link_bytes) {
  Route most;
  Route sender;
  Rank last_sender(UINT32_MAX);
  for (const Flow& flow : pattern.traffic.flows) {
    if (std::exchange(last_sender, flow.from) != flow.from) sender = {.rounds = 0};
    const auto bytes = static_cast<double>(flow.volume.bytes);
    const Route way = way_between(
        model, placement[flow.from.value], placement[flow.to.value], bytes, [&](std::uint32_t link) {
          link_bytes[link] += bytes + header_bytes * static_cast<double>(flow.volume.messages);
        });
    sender.copying += way.copying;
    if (pattern.is_one_round) {
      keep_greater(sender, way);
    } else {
      const auto messages = static_cast<float>(flow.volume.messages);
      sender.local_latency += messages * way.local_latency;
      sender.network_latency += messages * way.network_latency;
      sender.rounds += messages;
    }
    keep_greater(most, sender);
  }
  for (const AllToAll& all_to_all : pattern.traffic.all_to_alls)
    keep_greater(most, all_to_all_route(all_to_all, model, placement, link_bytes));
  return most;
}

}  // namespace

Routes::Routes(const Stretch& stretch, const TimeModel& model, const Placement& placement,
               const Other* for_collectives) {
  for (const Link& link : model.links().links()) {
    link_types_.push_back(link.kind == LinkMap::nic_kind                ? LinkType::nic
                          : link.kind == LinkMap::bus_kind              ? LinkType::bus
                          : model.links().kinds()[link.kind].is_a_guess ? LinkType::assumed
                                                                        : LinkType::given);
  }
  const Machine& machine = model.machine();
  for (std::uint32_t host = 0; host < machine.hosts().size(); ++host) {
    if (!machine.parts().speeds.bandwidths.contains(nic_name(machine.hosts()[host].name))) continue;
    for (const std::uint32_t link : model.links().nic_links_of(host)) link_types_[link] = LinkType::given;
  }
  const auto add_load = [&](std::uint32_t link, double bytes) {
    loads_.push_back({link, static_cast<float>(bytes * model.links().links()[link].seconds_per_byte)});
  };
  const auto with_loads_from = [&](std::size_t first, Route route) {
    route.first_load = static_cast<std::uint32_t>(first);
    route.load_count = static_cast<std::uint32_t>(loads_.size() - first);
    return route;
  };
  messages_.reserve(stretch.messages.size());
  for (const Stretch::Message& message : stretch.messages) {
    const std::size_t first = loads_.size();
    const Route way =
        way_between(model, placement[message.from.value], placement[message.to.value], message.bytes,
                    [&](std::uint32_t link) { add_load(link, message.bytes + header_bytes); });
    messages_.push_back(with_loads_from(first, way));
  }
  for (const Stretch::Pattern& pattern : stretch.patterns) {
    const std::size_t first = loads_.size();
    std::map<std::uint32_t, double> link_bytes;
    const Route route =
        for_collectives != nullptr && pattern.can_be_combined
            ? pattern_route(pattern, for_collectives->model, for_collectives->placement, link_bytes)
            : pattern_route(pattern, model, placement, link_bytes);
    for (const auto& [link, bytes] : link_bytes) add_load(link, bytes);
    patterns_.push_back(with_loads_from(first, route));
  }
}

Routes::Routes(const Stretch& stretch, TimeModel::Path path) {
  const auto route_of = [&](double bytes) {
    return Route{static_cast<float>(bytes * path.seconds_per_byte), static_cast<float>(path.latency)};
  };
  messages_.reserve(stretch.messages.size());
  for (const Stretch::Message& message : stretch.messages) messages_.push_back(route_of(message.bytes));
  for (const Stretch::Pattern& pattern : stretch.patterns) {
    double bytes = 0;
    for (const Flow& flow : pattern.traffic.flows)
      bytes = std::max(bytes, static_cast<double>(flow.volume.bytes));
    for (const AllToAll& all : pattern.traffic.all_to_alls)
      bytes = std::max(bytes,
                       static_cast<double>(all.per_pair.bytes) * static_cast<double>(all.members.size() - 1));
    patterns_.push_back(route_of(bytes));
  }
}

}  // namespace rankfit
