#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace rankfit {

/// The CPUs that this process may run on, ascending.
std::vector<std::uint32_t> own_cpus();

/// The kernel leaves out those that are offline or outside the cgroup. Throws if that leaves none.
void set_own_cpus(std::span<const std::uint32_t> cpus);

/// Those among these CPUs, which are ascending, to which busy threads of other processes are bound.
std::vector<std::uint32_t> claimed_cpus(std::span<const std::uint32_t> cpus);

}  // namespace rankfit
