#include "model/crowding.hpp"

#include <algorithm>
#include <map>

#include "core/text.hpp"
#include "topology/node/hwloc_node.hpp"
#include "topology/node/node.hpp"

namespace rankfit {
namespace {

struct RankThread {
  const RankLoad* load;
  ThreadLoad thread;
};

/// Threads that work at different times are no crowd. The time for which they were ready to run tells that
/// even where other processes took most of their CPUs; their CPU time alone does not.
bool took_turns(const Crowd& crowd, std::span<const RankThread* const> members) {
  constexpr double least_demand = 1.15;
  constexpr double least_load = 0.6;
  const auto cpus = static_cast<double>(crowd.cpu_count);
  double demand = 0;
  double load = 0;
  bool are_waits_known = true;
  for (const RankThread* member : members) {
    if (member->load->wall_seconds <= 0) continue;
    const ThreadLoad& thread = member->thread;
    load += thread.cpu_seconds / member->load->wall_seconds;
    demand += std::min(
        1.0, (thread.cpu_seconds + thread.cpu_wait_seconds.value_or(0)) / member->load->wall_seconds);
    are_waits_known = are_waits_known && thread.cpu_wait_seconds;
  }
  return crowd.cpu_count > 0 && crowd.threads > crowd.cpu_count &&
         (are_waits_known ? demand >= least_demand * cpus : load >= least_load * cpus);
}

void add_crowds_of_host(const std::map<std::string, std::vector<RankThread>>& by_cpus,
                        std::vector<Crowd>& crowds) {
  std::vector<std::vector<std::uint32_t>> parsed;
  std::set<std::uint32_t> used;
  std::size_t running = 0;
  for (const auto& [text, threads] : by_cpus) {
    const std::vector<std::uint32_t>& cpus = parsed.emplace_back(recorded_cpus(text));
    used.insert(cpus.begin(), cpus.end());
    running += std::min(cpus.size(), threads.size());
  }
  auto outer = parsed.begin();
  for (const auto& [text, threads] : by_cpus) {
    const RankLoad& first = *threads.front().load;
    Crowd crowd{first.host, text, outer->size(), std::min(used.size(), running), first.node_kind};
    std::vector<const RankThread*> members;
    auto inner = parsed.begin();
    for (const auto& other : by_cpus) {
      if (!std::ranges::includes(*outer, *inner++)) continue;
      for (const RankThread& member : other.second) {
        members.push_back(&member);
        crowd.ranks.insert(member.load->rank.value);
        crowd.cpu_seconds += member.thread.cpu_seconds;
        crowd.longest = std::max(crowd.longest, member.thread.cpu_seconds);
      }
    }
    ++outer;
    crowd.threads = members.size();
    if (took_turns(crowd, members)) crowds.push_back(std::move(crowd));
  }
}

}  // namespace

std::vector<std::uint32_t> recorded_cpus(const std::string& text) {
  if (text.empty()) return {};
  std::vector<std::uint32_t> cpus = parse_ranges(text, max_cpus_per_node, "CPU", {"the profile"});
  std::ranges::sort(cpus);
  return cpus;
}

std::vector<ThreadLoad> busy_threads(const RankLoad& load) {
  constexpr double least_share = 0.25;  // of the rank's busiest thread
  double total = 0;
  double most = 0;
  for (const ThreadLoad& thread : load.threads)
    total += thread.cpu_seconds, most = std::max(most, thread.cpu_seconds);
  if (total == 0) return {{load.cpus, load.cpu_seconds}};
  std::vector<ThreadLoad> busy;
  for (ThreadLoad thread : load.threads) {
    if (thread.cpu_seconds < least_share * most) continue;
    thread.cpu_seconds *= load.cpu_seconds / total;
    if (thread.cpu_wait_seconds) *thread.cpu_wait_seconds *= load.cpu_seconds / total;
    busy.push_back(std::move(thread));
  }
  return busy;
}

std::vector<Crowd> find_crowds(std::span<const RankLoad> loads) {
  std::map<std::string, std::map<std::string, std::vector<RankThread>>> hosts;  // and then by CPUs
  for (const RankLoad& load : loads) {
    for (const ThreadLoad& thread : busy_threads(load))
      hosts[load.host][thread.cpus].push_back({&load, thread});
  }
  std::vector<Crowd> crowds;
  for (const auto& host : hosts) add_crowds_of_host(host.second, crowds);
  return crowds;
}

std::map<std::uint64_t, std::size_t> cpu_counts_by_kind(
    const std::map<std::uint64_t, std::string>& node_xml) {
  std::map<std::uint64_t, std::size_t> counts;
  for (const auto& [kind, xml] : node_xml) {
    std::set<std::uint32_t> cpus;
    for (const auto& domain : numa_cpus_from_xml(xml))
      cpus.insert(domain.second.begin(), domain.second.end());
    counts[kind] = cpus.size();
  }
  return counts;
}

}  // namespace rankfit
