#include "topology/node/hwloc_gpu_links.hpp"

#include <algorithm>
#include <functional>
#include <memory>
#include <string_view>

namespace rankfit {
namespace {

/// One of hwloc's matrices, by the node's GPUs.
class GpuMatrix {
 public:
  GpuMatrix(hwloc_topology_t topology, const char* name, std::span<const GpuObjects> gpus)
      : matrix_(nullptr,
                [topology](hwloc_distances_s* matrix) { hwloc_distances_release(topology, matrix); }) {
    unsigned count = 1;
    hwloc_distances_s* found = nullptr;
    if (hwloc_distances_get_by_name(topology, name, &count, &found, 0) != 0 || count == 0) return;
    matrix_.reset(found);
    for (const GpuObjects& gpu : gpus) {
      // Xe Link joins tiles, or whole cards.
      int row = gpu.own != nullptr ? hwloc_distances_obj_index(found, gpu.own) : -1;
      if (row < 0 && gpu.own != nullptr) row = hwloc_distances_obj_index(found, gpu.own->parent);
      rows_.push_back(row >= 0 ? row : hwloc_distances_obj_index(found, gpu.card));
    }
  }

  /// 0 if it has no such entry.
  double between(std::size_t a, std::size_t b) const {
    return rows_.empty() || rows_[a] < 0 || rows_[b] < 0 || rows_[a] == rows_[b] ? 0 : at(rows_[a], rows_[b]);
  }

  /// The sum over its ports. A GPU can use all of them for one partner.
  double to_switches(std::size_t gpu) const {
    double sum = 0;
    for (unsigned column = 0; !rows_.empty() && rows_[gpu] >= 0 && column < matrix_->nbobjs; ++column) {
      const hwloc_obj* object = matrix_->objs[column];
      if (object != nullptr && object->subtype != nullptr && object->subtype == std::string_view("NVSwitch"))
        sum += at(rows_[gpu], column);
    }
    return sum;
  }

 private:
  double at(std::size_t row, std::size_t column) const {
    return static_cast<double>(matrix_->values[row * matrix_->nbobjs + column]);
  }

  std::unique_ptr<hwloc_distances_s, std::function<void(hwloc_distances_s*)>> matrix_;
  std::vector<int> rows_;
};

/// The dies of an AMD module have one serial number.
bool are_on_one_module(const GpuObjects& a, const GpuObjects& b) {
  const auto serial_of = [](const GpuObjects& gpu) -> std::string_view {
    const char* serial = gpu.own != nullptr ? hwloc_obj_get_info_by_name(gpu.own, "AMDSerial") : nullptr;
    return serial != nullptr ? serial : "";
  };
  return a.card == b.card || (!serial_of(a).empty() && serial_of(a) == serial_of(b));
}

/// hwloc gives all pairs of an xGMI hive one figure, and none to two tiles of a card. Within a module, the
/// GPUs have at least twice the links that any others have.
void widen_within_modules(std::span<const GpuObjects> gpus, Node& node) {
  double between_modules = 0;
  for (const GpuLink& link : node.gpu_links) {
    if (!are_on_one_module(gpus[link.a], gpus[link.b]))
      between_modules = std::max(between_modules, link.bandwidth);
  }
  for (std::uint32_t a = 0; a < gpus.size(); ++a) {
    for (std::uint32_t b = a + 1; b < gpus.size(); ++b) {
      if (are_on_one_module(gpus[a], gpus[b]) && node.bandwidth_between(a, b) <= between_modules)
        node.link_gpus(a, b, 2 * between_modules);
    }
  }
}

}  // namespace

void add_gpu_links(hwloc_topology_t topology, std::span<const GpuObjects> gpus, Node& node) {
  constexpr double megabyte = 1e6;
  const GpuMatrix hops(topology, "XGMIHops", gpus);
  for (const char* name : {"NVLinkBandwidth", "XGMIBandwidth", "XeLinkBandwidth"}) {
    const GpuMatrix matrix(topology, name, gpus);
    for (std::uint32_t a = 0; a < gpus.size(); ++a) {
      for (std::uint32_t b = 0; b < gpus.size(); ++b) {
        const double direct = matrix.between(a, b) / std::max(1.0, hops.between(a, b));
        node.link_gpus(a, b, megabyte * (direct + std::min(matrix.to_switches(a), matrix.to_switches(b))));
      }
    }
  }
  widen_within_modules(gpus, node);
}

}  // namespace rankfit
