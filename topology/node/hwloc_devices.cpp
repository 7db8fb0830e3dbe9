#include "topology/node/hwloc_devices.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <optional>
#include <tuple>

#include "core/text.hpp"
#include "topology/node/devices.hpp"
#include "topology/node/hwloc_gpu_links.hpp"

namespace rankfit {
namespace {

/// One card shows under several names, such as cuda0, nvml0 and opencl0d0, or mlx5_0 and ib0.
struct Card {
  hwloc_obj_t pci;
  std::vector<hwloc_obj_t> faces;

  hwloc_obj_t face(hwloc_obj_osdev_type_t type) const {
    const auto found = std::ranges::find(faces, type, [](hwloc_obj_t one) { return one->attr->osdev.type; });
    return found == faces.end() ? nullptr : *found;
  }

  /// The numbers after the prefix in its names, ascending.
  std::vector<std::uint64_t> numbers_after(std::string_view prefix) const {
    std::vector<std::uint64_t> numbers;
    for (hwloc_obj_t one : faces) {
      const std::string_view name = one->name;
      if (!name.starts_with(prefix)) continue;
      if (const auto number = parse_digits(name.substr(prefix.size()))) numbers.push_back(*number);
    }
    std::ranges::sort(numbers);
    return numbers;
  }

  std::optional<std::uint64_t> number_after(std::string_view prefix) const {
    const std::vector<std::uint64_t> numbers = numbers_after(prefix);
    return numbers.empty() ? std::nullopt : std::optional(numbers.front());
  }
};

/// In the order of their PCI addresses, which is that of the vendors' tools.
std::vector<Card> cards_of(hwloc_topology_t topology) {
  std::vector<Card> cards;
  for (hwloc_obj_t pci = nullptr; (pci = hwloc_get_next_pcidev(topology, pci)) != nullptr;) {
    Card& card = cards.emplace_back(Card{pci, {}});
    for (hwloc_obj_t face = pci->io_first_child; face != nullptr; face = face->next_sibling) {
      if (face->type == HWLOC_OBJ_OS_DEVICE && face->name != nullptr) card.faces.push_back(face);
    }
  }
  std::ranges::sort(cards, {}, [](const Card& card) {
    const auto& address = card.pci->attr->pcidev;
    return std::tuple(address.domain, address.bus, address.dev, address.func);
  });
  return cards;
}

constexpr unsigned nvidia = 0x10de;
constexpr unsigned amd = 0x1002;
constexpr unsigned intel = 0x8086;

/// Without the vendor's plugin, hwloc shows a GPU only as a PCI device. Those of the class of a plain display
/// drive a console, unless they are NVIDIA's.
bool is_gpu(const Card& card) {
  const unsigned vendor = card.pci->attr->pcidev.vendor_id;
  const unsigned kind = card.pci->attr->pcidev.class_id;
  constexpr unsigned display = 0x0300;
  constexpr unsigned accelerator = 0x1200;
  if (vendor != nvidia && vendor != amd && vendor != intel) return false;
  if (kind >> 8 != display >> 8 && (kind != accelerator || vendor != amd)) return false;
  return kind != display || vendor == nvidia || card.face(HWLOC_OBJ_OSDEV_COPROC) != nullptr ||
         card.number_after("rsmi");
}

/// Level Zero counts each tile of a card as a device.
std::uint64_t tiles_of(const Card& card) {
  std::uint64_t tiles = 0;
  for (hwloc_obj_t face : card.faces) {
    if (std::string_view(face->name).starts_with("ze")) tiles += std::max(1U, face->io_arity);
  }
  const unsigned model = card.pci->attr->pcidev.device_id;
  const bool is_max_1550 = model == 0x0bd5 || model == 0x0bd6;
  return tiles > 0 ? tiles : is_max_1550 ? 2 : 1;
}

/// A GPU, and the objects that stand for it in hwloc's matrices.
struct FoundGpu {
  Device device;
  GpuObjects objects;
};

/// One for each partition or tile. `earlier` counts those of the vendor's other cards.
std::vector<FoundGpu> gpus_of(const Card& card, std::uint64_t earlier) {
  const unsigned vendor = card.pci->attr->pcidev.vendor_id;
  const GpuMaker maker = vendor == nvidia ? GpuMaker::nvidia
                         : vendor == amd  ? GpuMaker::amd
                                          : GpuMaker::intel;
  const std::string prefix = vendor == nvidia ? "nvml" : "rsmi";
  std::vector<std::uint64_t> numbers = card.numbers_after(prefix);
  if (numbers.empty()) {
    numbers.resize(vendor == intel ? tiles_of(card) : 1);
    std::iota(numbers.begin(), numbers.end(), earlier);
  }
  std::vector<FoundGpu> gpus;
  for (const std::uint64_t number : numbers) {
    GpuObjects objects{card.pci};
    for (hwloc_obj_t face : card.faces) {
      if (face->name == prefix + fmt::to_string(number)) objects.own = face;
      if (!std::string_view(face->name).starts_with("ze")) continue;
      objects.own = face->io_arity > 0 ? face->io_first_child : face;
      for (std::size_t tile = 0;
           tile < gpus.size() && face->io_arity > 0 && objects.own->next_sibling != nullptr; ++tile)
        objects.own = objects.own->next_sibling;
    }
    gpus.push_back({gpu_of(maker, number), objects});
  }
  return gpus;
}

/// Nothing if the adapter has ports, and none is up.
std::optional<int> active_port(hwloc_obj_t adapter) {
  constexpr std::string_view active = "4";
  for (int port = 1;; ++port) {
    const char* state = hwloc_obj_get_info_by_name(adapter, fmt::format("Port{}State", port).c_str());
    if (state == nullptr) return port == 1 ? std::optional(port) : std::nullopt;
    if (state == active) return port;
  }
}

std::optional<Device> nic_of(const Card& card) {
  if (hwloc_obj_t adapter = card.face(HWLOC_OBJ_OSDEV_OPENFABRICS)) {
    const std::optional<int> port = active_port(adapter);
    return port ? fabric_adapter(adapter->name, *port) : Device{adapter->name, {}, {}};
  }
  hwloc_obj_t interface = card.face(HWLOC_OBJ_OSDEV_NETWORK);
  if (interface == nullptr) return std::nullopt;
  Device nic{interface->name, {}, {}};
  for (const std::string_view slingshot : {"hsi", "hsn"}) {
    if (const auto unit = card.number_after(slingshot))
      nic.settings = {{"FI_CXI_DEVICE_NAME", fmt::format("cxi{}", *unit)}};
  }
  return nic;
}

}  // namespace

void add_devices(hwloc_topology_t topology, Node& node) {
  std::map<unsigned, std::uint64_t> gpus_of_vendor;
  std::vector<GpuObjects> objects;
  for (const Card& card : cards_of(topology)) {
    const hwloc_const_cpuset_t near = hwloc_get_non_io_ancestor_obj(topology, card.pci)->cpuset;
    const auto add = [&](Device device, std::vector<Device>& devices) {
      for (const Core& core : node.cores) {
        if (hwloc_bitmap_isset(near, core.cpus.front().value) != 0) device.near_cores.push_back(core.number);
      }
      const auto& pci = card.pci->attr->pcidev;
      device.address = fmt::format("{:04x}:{:02x}:{:02x}.{:x}", pci.domain, pci.bus, pci.dev, pci.func);
      devices.push_back(std::move(device));
    };
    if (is_gpu(card)) {
      std::uint64_t& earlier = gpus_of_vendor[card.pci->attr->pcidev.vendor_id];
      for (FoundGpu& gpu : gpus_of(card, earlier)) {
        add(std::move(gpu.device), node.gpus);
        objects.push_back(gpu.objects);
        ++earlier;
      }
    } else if (std::optional<Device> nic = nic_of(card)) {
      add(std::move(*nic), node.nics);
    }
  }
  add_gpu_links(topology, objects, node);
}

}  // namespace rankfit
