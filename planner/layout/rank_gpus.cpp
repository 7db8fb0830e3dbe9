#include "planner/layout/rank_gpus.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "core/gpu_traffic.hpp"

namespace rankfit {
namespace {

const Node& node_of_rank(const JobLayout& layout, Rank rank) {
  return layout.machine.node_of(layout.machine.host_of(layout.baseline.placement[rank.value]));
}

std::uint32_t gpus_seen_on(const Node& node) {
  return node.visible_gpus > 0 ? node.visible_gpus : static_cast<std::uint32_t>(node.gpus.size());
}

/// Those that the ranks of each host have used.
std::map<std::string, std::set<std::string>> addresses_by_host(const Profile& profile) {
  std::map<std::string, std::set<std::string>> addresses;
  for (const RankLoad& load : profile.loads) {
    if (const UsedGpu* gpu = load.gpus.main()) addresses[load.host].insert(gpu->address);
  }
  return addresses;
}

/// A program that sees another number of GPUs may choose in another way. Where the job's processes are not
/// known, ranks that each saw only a part of their host's GPUs are taken to do so again.
bool shows_choices(const JobLayout& layout) {
  const std::vector<RankLoad>& loads = layout.profile.loads;
  const auto addresses = addresses_by_host(layout.profile);
  return loads.size() == layout.job.ranks && !addresses.empty() &&
         std::ranges::all_of(loads, [&](const RankLoad& load) {
           const Node& node = node_of_rank(layout, load.rank);
           return load.gpus.used.empty() || gpus_seen_on(node) == 0 ||
                  gpus_seen_on(node) == load.gpus.visible ||
                  (node.visible_gpus == 0 && addresses.at(load.host).size() > load.gpus.visible);
         });
}

/// "rank % N" is the usual way.
GpuChoices assumed_choices(const JobLayout& layout, std::span<const std::uint32_t> sharers) {
  GpuChoices choices;
  for (Rank rank; rank.value < layout.job.ranks; ++rank.value) {
    const std::uint32_t period =
        sharers[rank.value] > 1 ? std::max(1U, gpus_seen_on(node_of_rank(layout, rank))) : 1;
    choices.period = std::max(choices.period, period);
    choices.of_ranks.push_back({period, rank.value % period});
  }
  return choices;
}

GpuChoices recorded_choices(const JobLayout& layout, std::span<const std::uint32_t> sharers) {
  const auto addresses = addresses_by_host(layout.profile);
  std::map<std::string, std::size_t> users;
  for (const RankLoad& load : layout.profile.loads) users[load.host] += load.gpus.used.empty() ? 0 : 1;
  GpuChoices choices;
  for (const RankLoad& load : layout.profile.loads) {
    const UsedGpu* gpu = load.gpus.main();
    if (gpu == nullptr || sharers[load.rank.value] == 1) {
      choices.of_ranks.push_back({gpu != nullptr ? 1U : 0U, 0});
    } else if (const std::uint32_t visible = load.gpus.visible;
               addresses.at(load.host).size() < std::min<std::size_t>(visible, users[load.host])) {
      // Ranks seem to share a GPU while another is free. They may have touched all, or have reset their own.
      choices.of_ranks.push_back({visible, gpu->number + visible * (load.rank.value % visible)});
    } else if (visible > 1 || layout.keeps_slots()) {
      choices.of_ranks.push_back({load.gpus.visible, gpu->number});
    } else {
      // Under a new launch line, the rank's one GPU need not follow its cores.
      const std::set<std::string>& all = addresses.at(load.host);
      choices.of_ranks.push_back(
          {1, static_cast<std::uint32_t>(std::distance(all.begin(), all.find(gpu->address)))});
    }
  }
  const auto& all = choices.of_ranks;
  for (std::uint32_t period = std::ranges::max(sharers); period > 0; --period) {
    if (std::equal(all.begin() + period, all.end(), all.begin())) choices.period = period;
  }
  return choices;
}

std::optional<std::uint32_t> position_of(const RankGpus& gpus, const Node& node) {
  const UsedGpu* gpu = gpus.main();
  if (gpu == nullptr) return std::nullopt;
  if (const auto position = node.gpu_at(gpu->address)) return position;
  return gpus.visible == node.gpus.size() && gpu->number < gpus.visible ? std::optional(gpu->number)
                                                                        : std::nullopt;
}

}  // namespace

JobLayout with_gpus(JobLayout layout, const PlanOptions& options) {
  if (options.devices.gpu) {
    const bool has_links =
        !std::ranges::all_of(layout.machine.parts().nodes, &std::vector<GpuLink>::empty, &Node::gpu_links);
    if (has_links && !layout.profile.traffic.gpu)
      layout.profile.traffic = as_gpu_traffic(std::move(layout.profile.traffic));
  } else if (layout.profile.traffic.gpu && !layout.profile.was_mapped && shows_choices(layout)) {
    std::map<Slot, std::uint32_t> gpus;
    for (const RankLoad& load : layout.profile.loads) {
      if (const auto gpu = position_of(load.gpus, node_of_rank(layout, load.rank)))
        gpus[layout.baseline.placement[load.rank.value]] = *gpu;
    }
    layout.machine = layout.machine.with_gpus(gpus);
  }
  return layout;
}

GpuChoices gpu_choices(const JobLayout& layout) {
  const std::vector<std::uint32_t> counts = layout.machine.ranks_per_host(layout.baseline.placement);
  std::vector<std::uint32_t> sharers;
  for (const Slot slot : layout.baseline.placement) sharers.push_back(counts[layout.machine.host_of(slot)]);
  return shows_choices(layout) ? recorded_choices(layout, sharers) : assumed_choices(layout, sharers);
}

}  // namespace rankfit
