#pragma once

#include <string>

#include "core/io/line_reader.hpp"
#include "topology/node/node.hpp"

// What NCCL's topology XML and 'nvidia-smi topo -m' say of a node.
namespace rankfit {

/// Of one link, in each direction. Both files only count the links.
inline constexpr double nvlink_bandwidth = 25e9;
inline constexpr double xgmi_bandwidth = 50e9;
inline constexpr std::uint32_t most_links = 1000;  // between two GPUs

struct GpuTopology {
  /// The node with these links. It also gets these GPUs and adapters, if it has none of its own.
  Node added_to(Node node) const;

  std::string source;
  /// Neither file knows the cores. So this has only devices and links, and the devices are near CPUs.
  Node devices;
  bool lacks_gpus = false;  // of the node, since NCCL lists only those of its job
};

/// By its first lines, which are left unread.
bool is_gpu_topology(LineReader& lines);

GpuTopology read_gpu_topology(LineReader& lines);

GpuTopology read_nccl_topology(LineReader& lines);
GpuTopology read_nvidia_smi_topology(LineReader& lines);

}  // namespace rankfit
