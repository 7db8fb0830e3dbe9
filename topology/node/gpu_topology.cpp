#include "topology/node/gpu_topology.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "core/text.hpp"

namespace rankfit {
namespace {

enum class GpuFile { none, nccl_xml, nvidia_smi };

GpuFile kind_of_file(LineReader& lines) {
  constexpr std::size_t longest_preamble = 40;
  for (std::size_t ahead = 0; ahead < longest_preamble; ++ahead) {
    const std::string line = lowercase(lines.peek(ahead).value_or(""));
    const auto has = [&](std::string_view text) { return line.find(text) != std::string::npos; };
    if (has("<topology")) break;
    if (has("<system")) return GpuFile::nccl_xml;
    if (has("gpu0") && !has("<")) return GpuFile::nvidia_smi;
  }
  return GpuFile::none;
}

std::vector<Device> near_cores_of(const Node& node, std::vector<Device> devices, const std::string& source) {
  for (Device& device : devices) {
    std::vector<std::uint32_t> near;
    for (const Core& core : node.cores) {
      if (std::ranges::binary_search(device.near_cores, core.cpus.front().value)) near.push_back(core.number);
    }
    if (near.empty() && !device.near_cores.empty())
      throw InputError(
          {source},
          fmt::format("{} is near CPU {}, which the node lacks", device.name, device.near_cores.front()),
          "describe the node on which this file was made, with all of its cores");
    device.near_cores = std::move(near);
  }
  return devices;
}

/// By their addresses if the node has them all, since NCCL lists only the GPUs of its job; else in order.
std::vector<std::uint32_t> positions_in(const Node& node, const GpuTopology& file) {
  const std::vector<Device>& gpus = file.devices.gpus;
  std::vector<std::uint32_t> positions;
  for (const Device& gpu : gpus) {
    if (const auto position = node.gpu_at(gpu.address)) positions.push_back(*position);
  }
  if (positions.size() == gpus.size()) return positions;
  if (gpus.size() != node.gpus.size() || file.lacks_gpus)
    throw InputError(
        {file.source},
        fmt::format("it has {}, and the node has {}", counted(gpus.size(), "GPU"), node.gpus.size()),
        "make it on such a node, in a job that has all of the GPUs");
  positions.resize(gpus.size());
  std::iota(positions.begin(), positions.end(), 0);
  return positions;
}

}  // namespace

Node GpuTopology::added_to(Node node) const {
  if (node.gpus.empty() && lacks_gpus)
    throw InputError({source}, "it has only some of its node's GPUs",
                     "make it in a job that has all of the GPUs");
  if (node.gpus.empty()) node.gpus = near_cores_of(node, devices.gpus, source);
  if (node.fast_nics().empty() && !devices.nics.empty())
    node.nics = near_cores_of(node, devices.nics, source);
  const std::vector<std::uint32_t> positions = positions_in(node, *this);
  if (!devices.gpu_links.empty()) node.gpu_links.clear();
  for (const GpuLink& link : devices.gpu_links)
    node.link_gpus(positions[link.a], positions[link.b], link.bandwidth);
  return node;
}

bool is_gpu_topology(LineReader& lines) { return kind_of_file(lines) != GpuFile::none; }

GpuTopology read_gpu_topology(LineReader& lines) {
  constexpr std::string_view remedy =
      "make it on a compute node, with 'nvidia-smi topo -m' or NCCL_TOPO_DUMP_FILE";
  const GpuFile kind = kind_of_file(lines);
  if (kind == GpuFile::none)
    throw InputError({lines.path(), 1}, "this is neither NCCL's topology XML nor nvidia-smi's table", remedy);
  GpuTopology topology =
      kind == GpuFile::nccl_xml ? read_nccl_topology(lines) : read_nvidia_smi_topology(lines);
  if (topology.devices.gpus.empty()) throw InputError({lines.path()}, "it has no GPU", remedy);
  return topology;
}

}  // namespace rankfit
