#include "topology/machine.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <numeric>

#include "topology/node/slots.hpp"

namespace rankfit {
namespace {

/// Positions in `first_cores`, ordered so that the domains take turns.
std::vector<std::uint32_t> take_turns(const Node& node, std::span<const std::uint32_t> first_cores,
                                      std::uint32_t Core::*domain) {
  std::vector<std::uint32_t> turn(first_cores.size(), 0);
  for (std::size_t i = 1; i < first_cores.size() && domain != nullptr; ++i) {
    if (node.cores[first_cores[i]].*domain == node.cores[first_cores[i - 1]].*domain)
      turn[i] = turn[i - 1] + 1;
  }
  std::vector<std::uint32_t> order(first_cores.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::uint32_t i) { return turn[i]; });
  return order;
}

std::vector<std::uint32_t> first_cores_of(const Host& host, const Node& node, const MachineParts& parts) {
  if (!host.slot_cores.empty()) return host.slot_cores;
  const std::uint32_t slots = host.slots.value_or(max_slots);
  std::vector<std::uint32_t> chosen =
      spread_slots(node, parts.cores_per_rank, std::max(1U, host.ranks.value_or(slots)));
  const bool shares_all = node.count_of(&Core::memory_domain) == 1 &&
                          node.l3_group_around(0).size() == node.memory_domain_around(0).size();
  if (parts.fills_in_slot_order || (shares_all && !parts.spreads_over_packages))
    std::ranges::sort(chosen, {}, [&](std::uint32_t core) {
      return std::pair(node.cores[core + parts.cores_per_rank - 1].is_efficiency_core, core);
    });
  chosen.resize(std::min<std::size_t>(chosen.size(), slots));
  std::ranges::sort(chosen);
  return chosen;
}

}  // namespace

Machine::Machine(MachineParts parts) : parts_(std::move(parts)) {
  for (const NodeLevel& level : parts_.nodes.front().levels) levels_.push_back({level.name, 0, {}});
  for (std::size_t tier = 1; tier <= parts_.tiers.size(); ++tier)
    levels_.push_back({tier == parts_.tiers.size() ? "network" : fmt::format("switch{}", tier), 0, {}});
  for (std::size_t level = 0; level < levels_.size(); ++level)
    levels_[level].distance = parts_.distances.at(level);

  std::vector<std::uint32_t> cores;
  for (std::uint32_t host = 0; host < hosts().size(); ++host) {
    const auto shape = [&](std::uint32_t i) {
      return std::tie(hosts()[i].node, hosts()[i].slots, hosts()[i].ranks, hosts()[i].slot_cores);
    };
    if (host == 0 || shape(host) != shape(host - 1))
      cores = first_cores_of(hosts()[host], node_of(host), parts_);
    for (const std::uint32_t core : cores) add_slot(host, core);
  }
  for (Level& level : levels_) level.first_slot.push_back(slots());
}

void Machine::add_slot(std::uint32_t host, std::uint32_t core) {
  const bool opens_host = levels_[host_level()].first_slot.size() == host;
  for (std::size_t level = 0; level < levels_.size(); ++level) {
    bool opens_group = opens_host;
    if (level > host_level()) {
      const std::vector<std::uint32_t>& group_of_host = parts_.tiers[level - host_level() - 1].group_of_host;
      opens_group = opens_host && (host == 0 || group_of_host[host] != group_of_host[host - 1]);
    } else if (!opens_host) {
      const std::vector<std::uint32_t>& group_of_core = node_of(host).levels[level].group_of_core;
      opens_group = group_of_core[core] != group_of_core[first_core_.back()];
    }
    std::vector<std::uint32_t>& first_slot = levels_[level].first_slot;
    if (opens_group) first_slot.push_back(slots());
    groups_.push_back(static_cast<std::uint32_t>(first_slot.size() - 1));
  }
  first_core_.push_back(core);
}

std::vector<std::uint32_t> Machine::launch_order() const {
  std::vector<std::uint32_t> order(hosts().size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::uint32_t host) { return hosts()[host].position; });
  return order;
}

Machine Machine::with_speeds(Speeds speeds) const {
  Machine copy = *this;
  copy.parts_.speeds = std::move(speeds);
  return copy;
}

Machine Machine::with_gpus(const std::map<Slot, std::uint32_t>& gpu_of_slot) const {
  auto gpus = std::make_shared<std::map<std::pair<std::uint32_t, std::uint32_t>, std::uint32_t>>();
  for (const auto& [slot, gpu] : gpu_of_slot)
    (*gpus)[{hosts()[host_of(slot)].position, first_core(slot)}] = gpu;
  Machine copy = *this;
  copy.parts_.gpus_of_slots = std::move(gpus);
  return copy;
}

std::optional<std::uint32_t> Machine::gpu_of(Slot slot) const {
  if (!parts_.gpus_of_slots) return std::nullopt;
  const auto found = parts_.gpus_of_slots->find({hosts()[host_of(slot)].position, first_core(slot)});
  return found != parts_.gpus_of_slots->end() ? std::optional(found->second) : std::nullopt;
}

Machine Machine::with_every_core() const {
  MachineParts unlimited = parts_;
  for (Host& host : unlimited.hosts) {
    if (!host.ranks) host.ranks = host.slots;
    host.slots.reset();
  }
  return Machine(std::move(unlimited));
}

std::vector<std::uint32_t> Machine::cores(Slot slot) const {
  std::vector<std::uint32_t> numbers;
  for (const Core& own : std::span(&core(slot), parts_.cores_per_rank)) numbers.push_back(own.number);
  return numbers;
}

std::vector<std::uint32_t> Machine::cpus(Slot slot, bool one_for_each_core) const {
  std::vector<std::uint32_t> numbers;
  for (const Core& own : std::span(&core(slot), parts_.cores_per_rank)) {
    for (const OsCpu cpu : std::span(own.cpus).first(one_for_each_core ? 1 : own.cpus.size()))
      numbers.push_back(cpu.value);
  }
  std::ranges::sort(numbers);
  return numbers;
}

std::vector<Slot> Machine::round_robin(std::uint32_t host, std::uint32_t Core::*domain) const {
  const SlotRange range = slots_of_host(host);
  std::vector<Slot> order;
  for (const std::uint32_t position :
       take_turns(node_of(host), std::span(first_core_).subspan(range.begin, range.size()), domain)) {
    order.emplace_back(range.begin + position);
  }
  return order;
}

MachineParts Machine::parts_with(const std::function<bool(std::uint32_t index, Host& host)>& limit) const {
  MachineParts limited = parts_;
  limited.hosts.clear();
  for (Tier& tier : limited.tiers) tier.group_of_host.clear();
  std::vector<std::uint32_t> kept;
  std::vector<std::uint32_t> kept_slots;
  for (std::uint32_t i = 0; i < hosts().size(); ++i) {
    Host host = hosts()[i];
    if (!limit(i, host)) continue;
    kept.push_back(i);
    for (std::size_t tier = 0; tier < parts_.tiers.size(); ++tier)
      limited.tiers[tier].group_of_host.push_back(parts_.tiers[tier].group_of_host[i]);
    // The slots of a matrix are single cores.
    if (parts_.distance_matrix) {
      for (const std::uint32_t core : first_cores_of(host, node_of(i), parts_))
        kept_slots.push_back(slots_of_host(i).begin + core);
    }
    limited.hosts.push_back(std::move(host));
  }
  if (parts_.host_distances && kept.size() < hosts().size())
    limited.host_distances = std::make_shared<const HostDistances>(parts_.host_distances->among(kept));
  if (parts_.distance_matrix && kept_slots.size() < slots())
    limited.distance_matrix =
        std::make_shared<const DistanceMatrix>(parts_.distance_matrix->among(kept_slots));
  return limited;
}

Machine Machine::limited_to(std::span<const std::uint32_t> slots_of_each) const {
  return Machine(parts_with([&](std::uint32_t i, Host& host) {
    host.ranks = host.ranks.value_or(host.slots.value_or(max_slots));  // so that the slots are cut as here
    host.slots = std::min(slots_of_host(i).size(), slots_of_each[i]);
    return slots_of_each[i] > 0;
  }));
}

Machine Machine::with_only(std::vector<Slot> slots) const {
  std::ranges::sort(slots);
  auto next = slots.begin();
  return Machine(parts_with([&](std::uint32_t i, Host& host) {
    host.slot_cores.clear();
    for (; next != slots.end() && host_of(*next) == i; ++next) host.slot_cores.push_back(first_core(*next));
    host.slots = host.slot_cores.size();
    return !host.slot_cores.empty();
  }));
}

std::optional<Machine> Machine::as_distance_matrix() const {
  if (slots() > max_matrix_slots) return std::nullopt;
  DistanceMatrix all{slots(), {}};
  all.distances.reserve(std::size_t{slots()} * slots());
  for (Slot a; a.value < slots(); ++a.value) {
    for (Slot b; b.value < slots(); ++b.value) all.distances.push_back(exact_distance(a, b));
  }
  Machine copy = *this;
  copy.parts_.distance_matrix = std::make_shared<const DistanceMatrix>(std::move(all));
  copy.parts_.host_distances.reset();
  return copy;
}

std::vector<std::uint32_t> Machine::ranks_per_host(const Placement& placement) const {
  std::vector<std::uint32_t> counts(hosts().size(), 0);
  for (const Slot slot : placement) ++counts[host_of(slot)];
  return counts;
}

std::vector<std::vector<Rank>> Machine::ranks_by_slot(const Placement& placement) const {
  std::vector<std::vector<Rank>> by_host(hosts().size());
  for (Rank rank; rank.value < placement.size(); ++rank.value)
    by_host[host_of(placement[rank.value])].push_back(rank);
  for (std::vector<Rank>& ranks : by_host)
    std::ranges::sort(ranks, {}, [&](Rank rank) { return placement[rank.value]; });
  return by_host;
}

std::uint32_t Machine::hosts_used(const Placement& placement) const {
  const std::vector<std::uint32_t> counts = ranks_per_host(placement);
  return static_cast<std::uint32_t>(std::ssize(counts) - std::ranges::count(counts, 0U));
}

std::vector<std::vector<std::uint32_t>> Machine::like_hosts() const {
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::vector<std::uint32_t>> by_shape;
  for (std::uint32_t host = 0; host < hosts().size(); ++host)
    by_shape[{hosts()[host].node, slots_of_host(host).size()}].push_back(host);
  std::vector<std::vector<std::uint32_t>> classes;
  classes.reserve(by_shape.size());
  for (auto& entry : by_shape) classes.push_back(std::move(entry.second));
  return classes;
}

Placement Machine::placement_at(std::span<const Location> locations) const {
  const Slot unassigned(max_slots);
  Placement placement(locations.size(), unassigned);
  std::vector<bool> taken(slots(), false);
  for (std::size_t rank = 0; rank < locations.size(); ++rank) {
    if (!locations[rank].core) continue;
    const SlotRange range = slots_of_host(locations[rank].host);
    const auto found =
        std::find(first_core_.begin() + range.begin, first_core_.begin() + range.end, *locations[rank].core);
    const auto slot = static_cast<std::uint32_t>(found - first_core_.begin());
    if (slot == range.end || taken[slot]) continue;
    placement[rank] = Slot(slot);
    taken[slot] = true;
  }
  for (std::size_t rank = 0; rank < locations.size(); ++rank) {
    if (placement[rank] != unassigned) continue;
    const std::vector<Slot> order = round_robin(locations[rank].host, &Core::memory_domain);
    placement[rank] = *std::ranges::find_if(order, [&](Slot slot) { return !taken[slot.value]; });
    taken[placement[rank].value] = true;
  }
  return placement;
}

Placement Machine::carried_from(const Machine& other, const Placement& placement) const {
  if (other.levels_[host_level()].first_slot == levels_[host_level()].first_slot &&
      other.first_core_ == first_core_)
    return placement;
  std::unordered_map<std::uint32_t, std::uint32_t> host_at;
  for (std::uint32_t host = 0; host < hosts().size(); ++host) host_at[hosts()[host].position] = host;
  std::vector<Location> locations;
  locations.reserve(placement.size());
  for (const Slot slot : placement)
    locations.push_back({host_at.at(other.hosts()[other.host_of(slot)].position), other.first_core(slot)});
  return placement_at(locations);
}

}  // namespace rankfit
