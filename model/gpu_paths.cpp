#include "model/gpu_paths.hpp"

#include <algorithm>

#include "topology/node/nearest_devices.hpp"

namespace rankfit {

PlaceOfMember members_at(const Machine& machine, const Placement& placement) {
  return [&](const GpuGroup& group, std::uint32_t position) {
    const Slot slot = placement[group.members[position].value];
    return MemberPlace{machine.host_of(slot), slot.value};
  };
}

PlacedTraffic::PlacedTraffic(const Traffic& traffic, const Machine& machine, const Placement& placement)
    : given_(traffic) {
  if (follows_placement(traffic)) expanded_ = with_members_at(traffic, members_at(machine, placement));
}

GpuPaths::GpuPaths(const Machine& machine, const Placement& placement)
    : machine_(machine),
      placement_(placement),
      gpus_(placement.size()),
      seconds_over_pcie_(1 / machine.parts().speeds.bandwidth("pcie")) {
  NearestDevices nearest(machine, &Node::gpus, false);
  const std::vector<std::vector<Rank>> hosts = machine.ranks_by_slot(placement);
  for (std::uint32_t host = 0; host < hosts.size(); ++host) {
    std::vector<Slot> slots;
    for (const Rank rank : hosts[host]) slots.push_back(placement[rank.value]);
    const std::vector<const Device*>& chosen = nearest.of(slots);
    for (std::size_t i = 0; i < chosen.size(); ++i)
      gpus_[hosts[host][i].value] =
          machine.gpu_of(slots[i]).value_or(chosen[i] - machine.node_of(host).gpus.data());
  }
}

double GpuPaths::seconds_per_byte(Rank from, Rank to) const {
  const std::optional<std::uint32_t> a = gpu_of(from);
  const std::optional<std::uint32_t> b = gpu_of(to);
  if (!a || !b) return seconds_over_pcie_;
  if (*a == *b) return 0;
  const double bandwidth =
      machine_.node_of(machine_.host_of(placement_[from.value])).bandwidth_between(*a, *b);
  return bandwidth > 0 ? std::min(1 / bandwidth, seconds_over_pcie_) : seconds_over_pcie_;
}

}  // namespace rankfit
