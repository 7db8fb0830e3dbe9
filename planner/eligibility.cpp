#include "planner/eligibility.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <map>

#include "core/parameter.hpp"
#include "core/process/environment.hpp"
#include "core/text.hpp"
#include "emitters/launcher_queries.hpp"
#include "planner/discovery/machine_choice.hpp"
#include "profiler/parts/gaps.hpp"
#include "topology/allocation/allocation.hpp"

namespace rankfit {

std::optional<std::string> launcher_obstacle(const Job& job) {
  if (own_format(job) != nullptr) return std::nullopt;
  return fmt::format("{} is not a launcher that rankfit knows", quote(launcher_word(job)));
}

std::optional<std::string> reordering_obstacle(const LaunchOptions& line) {
  if (!line.obstacle.empty()) return line.obstacle;
  if (line.own_order.empty()) return std::nullopt;
  return fmt::format("{} is your own order of ranks", quote(line.own_order));
}

std::optional<std::string> line_obstacle(const LaunchOptions& line, bool forces) {
  if (!line.obstacle.empty()) return line.obstacle;
  if (line.conflict.empty() || forces) return std::nullopt;
  return fmt::format("{} is your own choice of placement; leave it out, or add {}", quote(line.conflict),
                     Parameter::force);
}

/// A program that cannot be found is the sign of an option whose value was taken for it.
std::optional<std::string> program_obstacle(const StartingJob& job, const LaunchOptions& line) {
  const LaunchLine parsed = own_format(job)->launcher->own_line(job).value();
  for (const Section& section : parsed.sections) {
    const auto word =
        std::ranges::find_if(section.program, [](const std::string& one) { return one != "--"; });
    if (word == section.program.end()) return "the launch line has no program";
    if (!find_program(*word) &&
        !find_program(std::filesystem::path(line.folder.empty() ? "." : line.folder) / *word))
      return fmt::format("the launch line's program seems to be {}, which is not one on this host",
                         quote(*word));
  }
  return std::nullopt;
}

std::optional<std::string> profile_obstacle(const Profile& profile) {
  if (!profile.has_gap(parts::Gap::other_worlds)) return std::nullopt;
  return "the job starts further processes, which a placement has no room for";
}

/// Such a step gets whichever nodes are idle, and others may be about to run beside it.
std::optional<std::string> allocation_obstacle(const StartingJob& job, const LaunchOptions& line,
                                               std::uint32_t hosts) {
  const Launcher& launcher = *own_format(job)->launcher;
  if (launcher.policy(job).distribution != Distribution::even ||
      std::min(line.hosts_wanted.value_or(hosts), job.ranks) == hosts)
    return std::nullopt;
  return fmt::format(
      "the launch line does not use all {} of the job{}", counted(hosts, "node"),
      launcher.hosts_option.empty() ? "" : fmt::format("; name its own with {}", launcher.hosts_option));
}

std::optional<std::string> shared_host_obstacle(std::span<const Host> hosts, std::span<const Node> nodes) {
  const std::optional<Allocation> allocation = present_allocation();
  if (!allocation || allocation->system == BatchSystem::slurm || allocation->system == BatchSystem::flux)
    return std::nullopt;
  std::map<std::string, std::uint64_t> owned;
  for (const Host& host : allocation->hosts)
    owned[host_key(host.name)] =
        std::max<std::uint64_t>(host.slots.value_or(1), parse_digits(environment("NCPUS")).value_or(0));
  for (const Host& host : hosts) {
    const Node& node = nodes[host.node];
    if (const auto cores = owned.find(host_key(host.name));
        cores != owned.end() && node.is_whole && cores->second < node.core_count())
      return fmt::format("the {} job has {} of the {} cores of {}, and nothing tells which",
                         name_of(allocation->system), cores->second, node.core_count(), host.name);
  }
  return std::nullopt;
}

std::optional<std::string> layout_obstacle(const JobLayout& layout) {
  if (auto obstacle = shared_host_obstacle(layout.machine.hosts(), layout.machine.parts().nodes))
    return obstacle;
  const Launcher& launcher = *layout.format.launcher;
  if (launcher.policy(layout.job).binds || layout.launch_options.binding ||
      !layout.machine.parts().origins.is_this_host_alone || 2 * layout.job.ranks > layout.machine.slots())
    return std::nullopt;
  return fmt::format("{} leaves these few ranks unbound, and other jobs on this host may want the same cores",
                     launcher.program);
}

std::optional<std::string> foreseeable_obstacle(const JobLayout& recorded, const MachineOptions& machine,
                                                Delivery delivery) {
  if (!recorded.machine.parts().origins.is_this_host_alone &&
      would_ignore_file_hosts(machine, recorded.launch_options))
    return fmt::format(
        "outside a batch job, a line that allows oversubscription stays on this host, unless {} names others",
        Parameter::hosts);
  if (delivery != Delivery::by_binding) return std::nullopt;
  if (auto obstacle = line_obstacle(recorded.launch_options, false)) return obstacle;
  return layout_obstacle(recorded);
}

}  // namespace rankfit
