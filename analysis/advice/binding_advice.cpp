#include "analysis/advice/binding_advice.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/merged_stacks.hpp"
#include "core/text.hpp"
#include "topology/node/hwloc_node.hpp"

namespace rankfit {
namespace {

using Cpus = std::vector<std::uint32_t>;  // ascending

Cpus cpus_in(const std::string& text) {
  if (text.empty()) return {};
  Cpus cpus = parse_ranges(text, max_cpus_per_node, "CPU", {"the profile"});
  std::ranges::sort(cpus);
  return cpus;
}

struct BusyThread {
  std::uint32_t rank;
  double cpu_seconds;
};

/// The busy threads that may run only on some CPUs.
struct SharedCpus {
  std::string host;
  std::string cpus;
  std::size_t cpu_count = 0;
  std::size_t threads = 0;
  std::size_t used_cpus = 0;  // of the whole host, at most
  std::uint64_t node_kind = 0;
  RankSet ranks{};
  double cpu_seconds = 0;
  double longest = 0;  // the CPU time of its busiest thread
};

/// The threads' own times are from some moment of the run, so only their shares count.
std::vector<std::pair<std::string, double>> busy_threads(const RunData& run, const RankLoad& load) {
  constexpr double least_share = 0.25;  // of the rank's busiest thread
  const auto affinity = run.affinities.find(load.rank.value);
  double total = 0;
  double most = 0;
  if (affinity != run.affinities.end()) {
    for (const ThreadAffinity& thread : affinity->second.threads)
      total += thread.cpu_seconds, most = std::max(most, thread.cpu_seconds);
  }
  if (total == 0) return {{load.cpus, load.cpu_seconds}};
  std::vector<std::pair<std::string, double>> busy;
  for (const ThreadAffinity& thread : affinity->second.threads) {
    if (thread.cpu_seconds >= least_share * most)
      busy.emplace_back(thread.allowed, load.cpu_seconds * thread.cpu_seconds / total);
  }
  return busy;
}

std::vector<SharedCpus> find_crowds(const RunData& run) {
  constexpr double least_load = 0.6;  // or else the threads work at different times
  std::map<std::string, std::map<std::string, std::vector<BusyThread>>> hosts;  // and then by CPUs
  std::map<std::string, std::uint64_t> kinds;
  for (const RankLoad& load : run.profile.loads) {
    kinds[load.host] = load.node_kind;
    for (const auto& [cpus, seconds] : busy_threads(run, load))
      hosts[load.host][cpus].push_back({load.rank.value, seconds});
  }
  std::vector<SharedCpus> crowds;
  for (const auto& [host, sets] : hosts) {
    std::vector<Cpus> parsed;
    std::set<std::uint32_t> used;
    std::size_t threads = 0;
    for (const auto& set : sets) {
      const Cpus& cpus = parsed.emplace_back(cpus_in(set.first));
      used.insert(cpus.begin(), cpus.end());
      threads += std::min(cpus.size(), set.second.size());
    }
    auto outer = parsed.begin();
    for (const auto& set : sets) {
      SharedCpus crowd{host, set.first, outer->size(), 0, std::min(used.size(), threads), kinds[host]};
      std::set<std::uint32_t> ranks;
      auto inner = parsed.begin();
      for (const auto& other : sets) {
        if (!std::ranges::includes(*outer, *inner++)) continue;
        for (const BusyThread& thread : other.second) {
          ranks.insert(thread.rank);
          crowd.threads += 1;
          crowd.cpu_seconds += thread.cpu_seconds;
          crowd.longest = std::max(crowd.longest, thread.cpu_seconds);
        }
      }
      ++outer;
      for (const std::uint32_t rank : ranks) crowd.ranks.add(rank);
      if (crowd.cpu_count > 0 && crowd.threads > crowd.cpu_count &&
          crowd.cpu_seconds >= least_load * static_cast<double>(crowd.cpu_count) * run.seconds())
        crowds.push_back(crowd);
    }
  }
  return crowds;
}

/// By kind of node, the CPUs that are near each NUMA node.
std::map<std::uint64_t, NumaCpus> layouts_of(const RunData& run) {
  std::map<std::uint64_t, NumaCpus> layouts;
  for (const auto& [kind, xml] : run.profile.node_xml) layouts[kind] = numa_cpus_from_xml(xml);
  return layouts;
}

}  // namespace

bool has_crowded_cpus(const RunData& run) { return !find_crowds(run).empty(); }

void advise_on_binding(const RunData& run, std::vector<Advice>& advice) {
  std::map<std::uint64_t, std::set<std::uint32_t>> cpus_of_kinds;
  for (const auto& [kind, layout] : layouts_of(run)) {
    for (const auto& domain : layout) cpus_of_kinds[kind].insert(domain.second.begin(), domain.second.end());
  }
  std::optional<Advice> worst;
  std::size_t count = 0;
  for (const SharedCpus& crowd : find_crowds(run)) {
    const std::size_t all = cpus_of_kinds[crowd.node_kind].size();
    if (all <= crowd.used_cpus) continue;
    ++count;
    const auto could_have =
        static_cast<double>(std::min(crowd.threads, crowd.cpu_count + all - crowd.used_cpus));
    const double saving = crowd.cpu_seconds / static_cast<double>(crowd.cpu_count) -
                          std::max(crowd.longest, crowd.cpu_seconds / could_have);
    if (worst && saving <= worst->seconds) continue;
    const bool are_threads = crowd.ranks.size() < crowd.threads;
    const std::string cpus =
        fmt::format("CPU{} {} of {}", crowd.cpu_count == 1 ? "" : "s", crowd.cpus, crowd.host);
    worst = {
        "binding",
        are_threads
            ? fmt::format("{} threads of {} are squeezed onto {}", crowd.threads, crowd.ranks.phrase(), cpus)
            : fmt::format("{} share {}", crowd.ranks.phrase(), cpus),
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
    if (layout.size() < 2 || !run.affinities.contains(load.rank.value)) continue;
    std::set<std::uint32_t> allowed;
    for (const auto& thread : busy_threads(run, load)) {
      for (const std::uint32_t cpu : cpus_in(thread.first)) allowed.insert(cpu);
    }
    double bytes = 0;
    double remote = 0;
    for (const auto& [node, amount] : run.affinities.at(load.rank.value).bytes_by_numa_node) {
      const auto near = layout.find(node);
      bytes += amount;
      if (near != layout.end() &&
          std::ranges::none_of(near->second, [&](std::uint32_t cpu) { return allowed.contains(cpu); }))
        remote += amount;
    }
    if (remote < least_bytes || remote < least_remote_share * bytes) continue;
    ranks.add(load.rank.value);
    highest_share = std::max(highest_share, remote / bytes);
    saving = std::max(saving, (load.wall_seconds - load.mpi_seconds) *
                                  (1 - 1 / (1 + (remote_slowdown - 1) * remote / bytes)));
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
