#include "planner/layout/job_layout.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "cli/input.hpp"
#include "core/text.hpp"
#include "mapper/verdict.hpp"
#include "planner/layout/recorded_placement.hpp"
#include "planner/layout/threads.hpp"
#include "topology/machine_description.hpp"

namespace rankfit {
namespace {

using HostOfRank = std::vector<std::uint32_t>;

[[noreturn]] void refuse_for_lack_of_room(const Machine& machine, const LayoutRequest& request) {
  const std::uint32_t ranks = request.job.ranks;
  if (machine.distance_matrix() != nullptr) {
    throw InputError({request.input},
                     fmt::format("there are more ranks ({}) than slots ({})", ranks, machine.slots()),
                     "give the distance matrix a row for each core, not for each node");
  }
  const std::size_t hosts = machine.hosts().size();
  const std::string where =
      hosts == 1 ? "host " + machine.hosts().front().name : fmt::format("{} hosts", hosts);
  const std::uint32_t cores = machine.parts().cores_per_rank;
  const std::string size = cores == 1 ? "" : fmt::format(" of {} cores", cores);
  throw InputError({request.input},
                   ranks > machine.slots()
                       ? fmt::format("there are more ranks ({}) than slots{} ({}, on {})", ranks, size,
                                     machine.slots(), where)
                       : fmt::format("the launch line gives a host more ranks than it has slots{}", size),
                   request.job.starts_now
                       ? "ranks that share cores cannot be placed"
                       : "describe the job's machine with --node and --hosts, --hierarchy or --machine");
}

std::optional<std::uint32_t> cores_on_line(const LaunchOptions& launch_options, const Node& node) {
  if (launch_options.cores_per_rank || !launch_options.cpus_per_rank) return launch_options.cores_per_rank;
  const auto threads =
      static_cast<std::uint32_t>(launch_options.one_thread_per_core ? 1 : node.cores.front().cpus.size());
  return (*launch_options.cpus_per_rank + threads - 1) / threads;
}

/// The threads that a rank is known to keep busy, and those that it may have.
struct Threads {
  std::uint32_t known;
  std::uint32_t possible;
};

Threads threads_of(const Profile& profile, const Job& job, const LaunchOptions& launch_options) {
  const auto kept_busy = static_cast<std::uint32_t>(
      std::min<double>(max_cpus_per_node, std::ceil(cores_kept_busy(profile.loads) / 1.25)));
  const std::uint32_t seen = std::max({1U, profile.busy_threads, kept_busy});
  const std::uint32_t asked = openmp_threads(job);
  const bool is_unseen = profile.loads.empty();
  // OMP_NUM_THREADS is often set for programs that have no threads. Without it, OpenMP takes what it finds.
  const bool uses_openmp = (asked > seen || (asked == 0 && is_unseen)) && may_start_threads(job);
  const std::uint32_t known = uses_openmp || is_unseen ? std::max(seen, asked) : seen;
  return {known,
          uses_openmp && asked == 0 ? max_cpus_per_node : std::max({seen, asked, launch_options.threads})};
}

class LayoutBuilder {
 public:
  LayoutBuilder(MachineParts parts, const LayoutRequest& request)
      : request_(request),
        job_(request.job),
        launch_options_(launch_options_of(job_)),
        policy_(request.launcher.policy(job_)),
        cores_(request.cores_per_rank || parts.fills_in_slot_order
                   ? request.cores_per_rank
                   : cores_on_line(launch_options_, parts.nodes.front())),
        machine_(build_machine(std::move(parts), cores_.value_or(1),
                               {request.cores_per_rank ? "--cores-per-rank" : "the launch line"})) {}

  JobLayout run() && {
    Baseline baseline;
    if (machine_.parts().fills_in_slot_order) {
      if (job_.ranks > machine_.slots()) refuse_for_lack_of_room(machine_, request_);
      for (std::uint32_t rank = 0; rank < job_.ranks; ++rank) baseline.placement.emplace_back(rank);
      baseline.origin = "rank i on slot i";
      follows_line_ = false;
    } else {
      const Threads threads = cores_ ? Threads{1, 1} : threads_of(request_.profile, job_, launch_options_);
      if (!job_.starts_now) spread_out_for(threads.known);
      const HostOfRank hosts = distributed();
      cut_slots_for(hosts, threads);
      baseline = {bound_by_launcher(machine_, hosts, launch_options_.binding.value_or(policy_.binding)),
                  fmt::format("{}'s", request_.launcher.program),
                  {}};
      if (follows_line_ && !launch_options_.mapping_options.empty())
        baseline.origin += fmt::format(" with {}", printable(shell_line(launch_options_.mapping_options)));
      if (take_recorded(baseline)) return {std::move(machine_), std::move(baseline)};
    }
    if (!launch_options_.mapping_options.empty() && (!follows_line_ || !launch_options_.conflict.empty())) {
      baseline.notes.push_back(fmt::format(
          "the {} had '{}', which {}", job_.starts_now ? "launch line" : "profiled run",
          printable(shell_line(launch_options_.mapping_options)),
          follows_line_ ? "the default here may not follow in full" : "neither placement here follows"));
    }
    return {std::move(machine_), std::move(baseline)};
  }

 private:
  /// Without a launch line that fixes the ranks of a host, threads get their cores wherever there are enough.
  void spread_out_for(std::uint32_t threads) {
    if (threads == 1 ||
        threads > std::ranges::min(machine_.parts().nodes, {}, &Node::core_count).core_count())
      return;
    if (Machine wider = build_machine(machine_.parts(), threads); wider.slots() >= job_.ranks)
      machine_ = std::move(wider);
  }

  HostOfRank distributed() {
    // To Hydra a host's slots are only its turn, and srun may start more tasks than its job has asked for.
    const bool wraps = policy_.wraps_around();
    const bool goes_beyond_slots =
        job_.starts_now &&
        (wraps || (policy_.distribution == Distribution::even && job_.ranks > machine_.slots()));
    std::vector<std::uint32_t> room;
    for (std::uint32_t host = 0; host < machine_.hosts().size(); ++host) {
      // A host that Hydra overfills must show, and not pass its ranks on to the others.
      room.push_back(!goes_beyond_slots ? machine_.slots_of_host(host).size()
                     : wraps && !cores_
                         ? max_ranks
                         : machine_.node_of(host).core_count() / machine_.parts().cores_per_rank);
    }
    std::optional<HostOfRank> hosts = distribute(machine_, room, job_.ranks, policy_, launch_options_);
    if (!hosts && !job_.starts_now) {
      follows_line_ = false;
      hosts = distribute(machine_, room, job_.ranks, policy_, {});
    }
    if (!hosts) refuse_for_lack_of_room(machine_, request_);
    return std::move(*hosts);
  }

  /// Threads get the cores that the ranks of the fullest host leave over.
  void cut_slots_for(const HostOfRank& hosts, const Threads& threads) {
    MachineParts parts = machine_.parts();
    std::vector<std::uint32_t> counts(parts.hosts.size(), 0);
    for (const std::uint32_t host : hosts) ++counts[host];
    std::uint32_t cores = std::max(parts.cores_per_rank, threads.possible);
    const std::uint32_t most = std::ranges::max(counts);
    for (std::uint32_t i = 0; i < counts.size(); ++i) {
      cores = std::min(cores, machine_.node_of(i).core_count() / std::max(1U, counts[i]));
      parts.hosts[i].ranks = most;
      if (parts.hosts[i].slots) parts.hosts[i].slots = std::max(*parts.hosts[i].slots, counts[i]);
    }
    if (cores == 0) refuse_for_lack_of_room(machine_, request_);
    if (job_.starts_now && cores == 1 && threads.known > parts.nodes.front().cores.front().cpus.size()) {
      throw InputError(
          {"the launch line"},
          fmt::format("a rank has {} threads, and binding would squeeze them onto one core", threads.known),
          "start fewer ranks on a host, or give --cores-per-rank");
    }
    machine_ = build_machine(std::move(parts), cores);
  }

  /// The profile shows what a site's settings make of the launch line, if it had a like one and like hosts.
  bool take_recorded(Baseline& baseline) const {
    const Profile& profile = request_.profile;
    if (profile.loads.size() != job_.ranks || profile.was_mapped) return false;
    const Job profiled = job_of(profile);
    const Format* format = own_format(profiled);
    const Command options = launch_options_of(profiled).mapping_options;
    const bool has_this_launcher = format != nullptr && format->launcher == &request_.launcher;
    if (job_.starts_now ? !has_this_launcher || options != launch_options_.mapping_options
                        : format != nullptr && !has_this_launcher && options.empty())
      return false;

    std::vector<std::uint32_t> hosts;
    std::vector<bool> is_listed(machine_.hosts().size(), false);
    for (const std::uint32_t host :
         job_.starts_now ? hosts_of(machine_, baseline.placement) : machine_.launch_order()) {
      if (!is_listed[host]) is_listed[hosts.emplace_back(host)] = true;
    }
    std::optional<Placement> recorded =
        recorded_placement(profile.loads, machine_, hosts, !job_.starts_now, baseline.placement);
    if (!recorded) return false;
    if (job_.starts_now) {
      // Today's host file knows better than the profile's, which is gone.

      if (machine_.ranks_per_host(*recorded) != machine_.ranks_per_host(baseline.placement) ||
          (launch_options_.names_hosts() &&
           hosts_of(machine_, *recorded) != hosts_of(machine_, baseline.placement)))
        return false;
    }
    if (*recorded == baseline.placement && options.empty()) return true;
    baseline = {std::move(*recorded),
                options.empty() ? "the profiled run's"
                                : fmt::format("the profiled run's ({})", printable(shell_line(options))),
                {}};
    return true;
  }

  const LayoutRequest& request_;
  const Job& job_;
  LaunchOptions launch_options_;
  DefaultPolicy policy_;
  std::optional<std::uint32_t> cores_;  // for each rank, if the user has said so
  Machine machine_;
  bool follows_line_ = true;
};

}  // namespace

JobLayout lay_out(MachineParts parts, const LayoutRequest& request) {
  if (request.job.starts_now) {
    parts.fills_in_slot_order = false;
    parts.spreads_over_packages = true;
  }
  return LayoutBuilder(std::move(parts), request).run();
}

}  // namespace rankfit
