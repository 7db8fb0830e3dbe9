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

std::vector<const Device*> share_out(const Node& node, std::span<const std::uint32_t> cores,
                                     const std::vector<Device>& devices, bool only_nearest) {
  std::vector<const Device*> usable;
  for (const Device& device : devices) {
    if (!device.settings.empty()) usable.push_back(&device);
  }
  if (usable.empty()) return {};
  std::vector<std::vector<std::size_t>> apart(cores.size());
  for (std::size_t i = 0; i < cores.size(); ++i) {
    for (const Device* device : usable) apart[i].push_back(remoteness(node, cores[i], *device));
  }

  // Each round gives every device one more slot, the closest pairs first, so none idles while another is
  // shared.
  std::vector<const Device*> chosen(cores.size(), nullptr);
  std::vector<std::size_t> loads(usable.size(), 0);
  for (std::size_t done = 0; done < cores.size(); ++done) {
    std::optional<std::tuple<std::size_t, std::size_t, std::size_t, std::size_t>> best;
    for (std::size_t i = 0; i < cores.size(); ++i) {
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

}  // namespace

const std::vector<const Device*>& NearestDevices::of(std::span<const Slot> slots) {
  const Node* node = slots.empty() ? nullptr : &machine_.node_of(machine_.host_of(slots.front()));
  std::vector<std::uint32_t> cores;
  for (const Slot slot : slots) cores.push_back(machine_.first_core(slot));
  const auto [entry, is_new] = by_shape_.try_emplace({node, cores});
  if (is_new && node != nullptr) entry->second = share_out(*node, cores, node->*kind_, only_nearest_);
  return entry->second;
}

}  // namespace rankfit
