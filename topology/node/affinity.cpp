#include "topology/node/affinity.hpp"

#include <fmt/format.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <set>
#include <system_error>

#include "core/process/process_table.hpp"
#include "core/text.hpp"
#include "topology/node/node.hpp"

namespace rankfit {
namespace {

using CpuMask = std::array<cpu_set_t, max_cpus_per_node / CPU_SETSIZE>;

/// None if it is gone, or hidden from us.
std::vector<std::uint32_t> cpus_of_task(pid_t id) {
  constexpr std::string_view key = "Cpus_allowed_list:";
  std::ifstream status(fmt::format("/proc/{}/status", id));
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with(key))
      return parse_ranges(trim(std::string_view(line).substr(key.size())), max_cpus_per_node, "CPU",
                          {"/proc"});
  }
  return {};
}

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

std::vector<std::uint32_t> claimed_cpus(std::span<const std::uint32_t> cpus) {
  const std::vector<std::uint32_t> inherited = cpus_of_task(1);
  std::set<std::uint32_t> bound;
  for (const Task& process : process_table()) {
    if (process.id == ::getpid() || !process.is_busy()) continue;
    for (const Task& thread : threads_of_process(process.id)) {
      if (!thread.is_busy()) continue;
      const std::vector<std::uint32_t> own = cpus_of_task(thread.id);
      if (own != inherited && !std::ranges::includes(own, cpus)) bound.insert(own.begin(), own.end());
    }
  }
  std::vector<std::uint32_t> claimed;
  std::ranges::set_intersection(bound, cpus, std::back_inserter(claimed));
  return claimed;
}

}  // namespace rankfit
