#include "topology/node/nearest_devices.hpp"

#include <algorithm>
#include <tuple>

namespace rankfit {
namespace {

/// 0 if the device is attached near the core; else the more, the larger the group that joins the two.
std::size_t remoteness(const Node& node, std::uint32_t core, const Device& device) {
  if (std::ranges::binary_search(device.near_cores, node.cores[core].number)) return 0;
  for (std::size_t level = 0; level < node.levels.size(); ++level) {
    const std::vector<std::uint32_t>& groups = node.levels[level].group_of_core;
    for (std::uint32_t other = 0; other < node.core_count(); ++other) {
      if (groups[other] == groups[core] &&
          std::ranges::binary_search(device.near_cores, node.cores[other].number))
        return level + 1;
    }
  }
  return node.levels.size() + 1;
}

}  // namespace

std::vector<const Device*> nearest_devices(const Machine& machine, std::span<const Slot> slots,
                                           const std::vector<Device>& devices, bool only_nearest) {
  std::vector<const Device*> usable;
  for (const Device& device : devices) {
    if (!device.settings.empty()) usable.push_back(&device);
  }
  if (usable.empty()) return {};
  std::vector<std::vector<std::size_t>> apart(slots.size());
  for (std::size_t i = 0; i < slots.size(); ++i) {
    const Node& node = machine.node_of(machine.host_of(slots[i]));
    for (const Device* device : usable)
      apart[i].push_back(remoteness(node, machine.first_core(slots[i]), *device));
  }

  // Each round gives every device one more slot, the closest pairs first, so none idles while another is
  // shared.
  std::vector<const Device*> chosen(slots.size(), nullptr);
  std::vector<std::size_t> loads(usable.size(), 0);
  for (std::size_t done = 0; done < slots.size(); ++done) {
    std::optional<std::tuple<std::size_t, std::size_t, std::size_t, std::size_t>> best;
    for (std::size_t i = 0; i < slots.size(); ++i) {
      for (std::size_t device = 0; device < usable.size() && chosen[i] == nullptr; ++device) {
        const auto offer = only_nearest ? std::tuple(apart[i][device], loads[device], i, device)
                                        : std::tuple(loads[device], apart[i][device], i, device);
        if (!best || offer < *best) best = offer;
      }
    }
    chosen[std::get<2>(*best)] = usable[std::get<3>(*best)];
    ++loads[std::get<3>(*best)];
  }
  return chosen;
}

}  // namespace rankfit
