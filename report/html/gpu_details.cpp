#include <algorithm>
#include <map>

#include "model/gpu_paths.hpp"
#include "report/html/details.hpp"

namespace rankfit {
namespace {

constexpr std::size_t most_gpu_hosts = 32;

/// For each of these hosts, the ranks of each GPU, and what pairs of GPUs send each other.
std::map<std::uint32_t, PageData> gpu_loads(const Traffic& traffic, const Machine& machine,
                                            const Placement& placement,
                                            std::span<const std::uint32_t> hosts) {
  const GpuPaths paths(machine, placement);
  std::map<std::uint32_t, std::map<std::pair<std::uint32_t, std::uint32_t>, double>> bytes;
  const auto add = [&](const Flow& flow, auto... /*hosts*/) {
    const std::uint32_t host = machine.host_of(placement[flow.from.value]);
    const auto from = paths.gpu_of(flow.from);
    const auto to = paths.gpu_of(flow.to);
    if (from && to && from != to && host == machine.host_of(placement[flow.to.value]) &&
        std::ranges::binary_search(hosts, host))
      bytes[host][std::minmax(*from, *to)] += static_cast<double>(flow.volume.bytes);
  };
  if (traffic.gpu) {
    std::ranges::for_each(traffic.gpu->sends, add);
    for (const GpuGroup& group : traffic.gpu->groups)
      GroupLayout(group, members_at(machine, placement)).for_each_edge(add);
  }
  const std::vector<std::vector<Rank>> ranks_of_hosts = machine.ranks_by_slot(placement);
  std::map<std::uint32_t, PageData> loads;
  for (const std::uint32_t host : hosts) {
    std::vector<std::vector<std::uint32_t>> ranks(machine.node_of(host).gpus.size());
    for (const Rank rank : ranks_of_hosts[host]) {
      if (const auto gpu = paths.gpu_of(rank)) ranks[*gpu].push_back(rank.value);
    }
    PageData pairs = PageData::array();
    for (const auto& [pair, sum] : bytes[host]) pairs.push_back({pair.first, pair.second, brief(sum)});
    loads[host] = {{"ranks", ranks}, {"pairs", pairs}};
  }
  return loads;
}

}  // namespace

PageData gpu_link_details(const Traffic& traffic, const TwoPlacements& placements) {
  const Machine& machine = placements.machine;
  const std::vector<std::uint32_t> counts = machine.ranks_per_host(placements.baseline);
  std::vector<std::uint32_t> hosts;
  for (std::uint32_t host = 0; host < counts.size() && hosts.size() < most_gpu_hosts; ++host) {
    if (counts[host] > 0 && !machine.node_of(host).gpu_links.empty()) hosts.push_back(host);
  }
  PageData list = PageData::array();
  if (hosts.empty()) return list;
  const auto usual = gpu_loads(traffic, machine, placements.baseline, hosts);
  const auto mapped = gpu_loads(traffic, machine, placements.mapped, hosts);
  for (const std::uint32_t host : hosts) {
    PageData fields{
        {"name", machine.hosts()[host].name}, {"default", usual.at(host)}, {"mapped", mapped.at(host)}};
    for (const Device& gpu : machine.node_of(host).gpus) fields["gpus"].push_back(gpu.name);
    for (const GpuLink& link : machine.node_of(host).gpu_links)
      fields["links"].push_back({link.a, link.b, brief(link.bandwidth)});
    list.push_back(std::move(fields));
  }
  return list;
}

}  // namespace rankfit
