#include "topology/node/devices.hpp"

#include <fmt/format.h>

namespace rankfit {

Device gpu_of(GpuMaker maker, std::uint64_t number) {
  const std::string text = fmt::to_string(number);
  if (maker == GpuMaker::nvidia)
    return {"cuda" + text, {}, {{"CUDA_VISIBLE_DEVICES", text}, {"CUDA_DEVICE_ORDER", "PCI_BUS_ID"}}};
  if (maker == GpuMaker::amd) return {"rocm" + text, {}, {{"ROCR_VISIBLE_DEVICES", text}}};
  return {"ze" + text, {}, {{"ZE_AFFINITY_MASK", text}, {"ZE_FLAT_DEVICE_HIERARCHY", "FLAT"}}};
}

Device fabric_adapter(const std::string& name, int port) {
  constexpr std::string_view omni_path = "hfi1_";
  if (name.starts_with(omni_path)) return {name, {}, {{"HFI_UNIT", name.substr(omni_path.size())}}};
  return {name, {}, {{"UCX_NET_DEVICES", fmt::format("{}:{}", name, port)}}};
}

}  // namespace rankfit
