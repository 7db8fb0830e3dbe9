#include "analysis/advice/binding_advice.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/merged_stacks.hpp"
#include "core/text.hpp"
#include "model/crowding.hpp"
#include "topology/node/hwloc_node.hpp"

namespace rankfit {
namespace {

/// By kind of node, the CPUs that are near each NUMA node.
std::map<std::uint64_t, NumaCpus> layouts_of(const RunData& run) {
  std::map<std::uint64_t, NumaCpus> layouts;
  for (const auto& [kind, xml] : run.profile.node_xml) layouts[kind] = numa_cpus_from_xml(xml);
  return layouts;
}

}  // namespace

void advise_on_binding(const RunData& run, std::vector<Advice>& advice) {
  std::map<std::uint64_t, std::size_t> cpu_counts = cpu_counts_by_kind(run.profile.node_xml);
  std::optional<Advice> worst;
  std::size_t count = 0;
  for (const Crowd& crowd : find_crowds(run.profile.loads)) {
    const std::size_t all = cpu_counts[crowd.node_kind];
    if (all <= crowd.used_cpus) continue;
    ++count;
    const auto could_have =
        static_cast<double>(std::min(crowd.threads, crowd.cpu_count + all - crowd.used_cpus));
    const double saving = crowd.cpu_seconds / static_cast<double>(crowd.cpu_count) -
                          std::max(crowd.longest, crowd.cpu_seconds / could_have);
    if (worst && saving <= worst->seconds) continue;
    RankSet ranks;
    for (const std::uint32_t rank : crowd.ranks) ranks.add(rank);
    const bool are_threads = crowd.ranks.size() < crowd.threads;
    const std::string cpus =
        fmt::format("CPU{} {} of {}", crowd.cpu_count == 1 ? "" : "s", crowd.cpus, crowd.host);
    worst = {
        "binding",
        are_threads
            ? fmt::format("{} threads of {} are squeezed onto {}", crowd.threads, ranks.phrase(), cpus)
            : fmt::format("{} share {}", ranks.phrase(), cpus),
        fmt::format("they used {} of CPU time there, while the job left {} of the host idle",
                    duration_text(crowd.cpu_seconds), counted(all - crowd.used_cpus, "CPU")),
        are_threads
            ? "give each rank a core for each thread: mpirun --map-by slot:PE=N, srun -c N or rankfit run"
            : "give each rank a core of its own: mpirun --bind-to core, srun --cpu-bind=cores or rankfit run",
        saving};
  }
  if (count > 1) worst->evidence += fmt::format("; {} sets of CPUs are crowded like that", count);
  if (worst) advice.push_back(*worst);
}

void advise_on_memory(const RunData& run, std::vector<Advice>& advice) {
  constexpr double remote_slowdown = 1.5;  // an assumption, for code that only waits for memory
  constexpr double least_bytes = 16 << 20;
  constexpr double least_remote_share = 0.25;
  std::map<std::uint64_t, NumaCpus> layouts = layouts_of(run);
  RankSet ranks;
  double saving = 0;
  double highest_share = 0;
  for (const RankLoad& load : run.profile.loads) {
    const NumaCpus& layout = layouts[load.node_kind];
    if (layout.size() < 2 || !run.numa_memory.contains(load.rank.value)) continue;
    std::set<std::uint32_t> allowed;
    for (const ThreadLoad& thread : busy_threads(load)) {
      for (const std::uint32_t cpu : recorded_cpus(thread.cpus)) allowed.insert(cpu);
    }
    double bytes = 0;
    double remote = 0;
    for (const auto& [node, amount] : run.numa_memory.at(load.rank.value)) {
      const auto near = layout.find(node);
      bytes += amount;
      if (near != layout.end() &&
          std::ranges::none_of(near->second, [&](std::uint32_t cpu) { return allowed.contains(cpu); }))
        remote += amount;
    }
    if (remote < least_bytes || remote < least_remote_share * bytes) continue;
    ranks.add(load.rank.value);
    highest_share = std::max(highest_share, remote / bytes);
    saving =
        std::max(saving, load.computing_seconds() * (1 - 1 / (1 + (remote_slowdown - 1) * remote / bytes)));
  }
  if (ranks.size() == 0) return;
  advice.push_back(
      {"memory", fmt::format("the memory of {} is remote", ranks.phrase()),
       fmt::format("up to {:.0f}% of it is on NUMA nodes where the rank does not run", 100 * highest_share),
       "bind each rank before it allocates, let each thread first touch its own data, and check that its "
       "NUMA node has room",
       saving});
}

}  // namespace rankfit
