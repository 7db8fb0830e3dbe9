#include "topology/node/affinity.hpp"

#include <sched.h>

#include <array>
#include <system_error>

#include "topology/node/node.hpp"

namespace rankfit {
namespace {

using CpuMask = std::array<cpu_set_t, max_cpus_per_node / CPU_SETSIZE>;

}  // namespace

std::vector<std::uint32_t> own_cpus() {
  CpuMask mask{};
  ::sched_getaffinity(0, sizeof mask, mask.data());
  std::vector<std::uint32_t> cpus;
  for (std::uint32_t cpu = 0; cpu < max_cpus_per_node; ++cpu) {
    if (CPU_ISSET_S(cpu, sizeof mask, mask.data())) cpus.push_back(cpu);
  }
  return cpus;
}

void set_own_cpus(std::span<const std::uint32_t> cpus) {
  CpuMask mask{};
  for (const std::uint32_t cpu : cpus) CPU_SET_S(cpu, sizeof mask, mask.data());
  if (::sched_setaffinity(0, sizeof mask, mask.data()) != 0)
    throw std::system_error(errno, std::generic_category(), "cannot bind to the CPUs");
}

}  // namespace rankfit
