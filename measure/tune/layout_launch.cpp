#include "measure/tune/layout_launch.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <regex>
#include <set>

#include "core/process/environment.hpp"
#include "core/text.hpp"
#include "emitters/formats.hpp"
#include "emitters/launcher_queries.hpp"
#include "planner/discovery/survey.hpp"
#include "planner/eligibility.hpp"
#include "planner/layout/threads.hpp"
#include "topology/allocation/allocation.hpp"
#include "topology/node/hwloc_node.hpp"

namespace rankfit {
namespace {

constexpr std::array<std::string_view, 5> placeholders{"{ranks}", "{threads}", "{nodes}", "{ranks_per_node}",
                                                       "{cores}"};

bool mentions(const Command& command, std::string_view text) {
  return std::ranges::any_of(command,
                             [&](const std::string& word) { return word.find(text) != std::string::npos; });
}

void refuse_misspelt_placeholders(const Command& command) {
  const std::regex braces("(^|[^$%])(\\{[A-Za-z_-]{4,20}\\})");
  const std::vector<std::string_view> names(placeholders.begin(), placeholders.end());
  for (const std::string& word : command) {
    for (std::sregex_iterator match(word.begin(), word.end(), braces), end; match != end; ++match) {
      const std::string name = match->str(2);
      if (std::ranges::count(names, name) == 0 && nearest_to(lowercase(name), names))
        throw InputError({"the launch line"}, "unknown placeholder " + quote(name),
                         choose_among(lowercase(name), names));
    }
  }
}

const Launcher* block_launcher(const Job& job) {
  const Format* format = own_format(job);
  return format != nullptr && format->launcher->start_in_blocks != nullptr ? format->launcher : nullptr;
}

std::vector<Process> processes_if_known(const Command& command) try {
  const StartingJob job = without_library(StartingJob(command));
  return block_launcher(job) != nullptr ? survey_processes({command, {}}, job) : std::vector<Process>();
} catch (const InputError&) {
  return {};  // the run itself will show what the launcher has against it
}

Command with_env(const Launch& launch, const Command& unset = {}) {
  Command command{"env"};
  for (const std::string& name : unset) command.insert(command.end(), {"-u", name});
  for (const Variable& variable : launch.environment) command.push_back(variable.name + "=" + variable.value);
  const bool has_env = launch.command.front() == "env" && launch.command.size() > 1 &&
                       (launch.environment.empty() || !launch.command[1].starts_with('-'));
  if (command.size() == 1) return launch.command;
  command.insert(command.end(), launch.command.begin() + (has_env ? 1 : 0), launch.command.end());
  return command;
}

/// Without "NAME=value" after env, and without the launcher's option that passes the variable on.
Command without_setting(Command command, const std::string& name) {
  for (std::size_t i = command.size(); i-- > 1;) {
    const bool is_passed = is_among(command[i - 1], "-x -genv -env --env");
    const bool has_value_behind =
        is_passed && command[i] == name && command[i - 1] != "-x" && i + 1 < command.size();
    if (!command[i].starts_with(name + "=") && !(is_passed && command[i] == name)) continue;
    const auto word = command.begin() + static_cast<std::ptrdiff_t>(i);
    command.erase(word - (is_passed ? 1 : 0), word + (has_value_behind ? 2 : 1));
    i -= is_passed && i > 1 ? 1 : 0;
  }
  return command;
}

/// Settings on the line would win over ours, so they go. An empty value removes a variable.
Command with_settings(Command command, std::vector<Variable> settings) {
  Command unset;
  for (const Variable& setting : settings) {
    if (setting.value.empty() && !environment(setting.name).empty()) unset.push_back(setting.name);
    command = without_setting(std::move(command), setting.name);
  }
  std::erase_if(settings, [](const Variable& setting) { return setting.value.empty(); });
  return with_env(pass_to_ranks(without_library(StartingJob(command)), settings), unset);
}

/// Whether each of the processes has that many CPUs, and none has another's.
bool have_own_cpus(std::span<const Process> processes, std::uint32_t threads) {
  std::set<std::pair<std::string_view, std::uint32_t>> taken;
  return !processes.empty() && std::ranges::all_of(processes, [&](const Process& process) {
    const std::vector<std::uint32_t> cpus = cpus_of(process);
    return cpus.size() >= threads && std::ranges::all_of(cpus, [&](std::uint32_t cpu) {
             return taken.emplace(process.host, cpu).second;
           });
  });
}

}  // namespace

bool LayoutLaunch::is_like(const LayoutLaunch& other) const {
  const auto is_same_place = [](const Process& a, const Process& b) {
    return a.host == b.host && a.cpus == b.cpus;
  };
  return command == other.command ||
         (threads == other.threads && (threads == 1 || binds_threads == other.binds_threads) &&
          !processes.empty() && std::ranges::equal(processes, other.processes, is_same_place));
}

LayoutLauncher::LayoutLauncher(Command typed) : typed_(std::move(typed)) {
  refuse_misspelt_placeholders(typed_);
  if (!find_program(typed_.front()))
    throw InputError({typed_.front()}, "there is no such program", "give the launch line after '--'");
  const StartingJob job = without_library(StartingJob(filled({})));
  const LaunchOptions line = launch_options_of(job);
  const Launcher* launcher = block_launcher(job);
  knows_launcher_ = launcher != nullptr;
  if (!knows_launcher_ && filled({}) == typed_)
    throw InputError({launcher_word(job)}, "rankfit does not know how to give this launcher a layout",
                     "start the program with srun or mpirun, or put {ranks} and {threads} on the line where "
                     "the numbers go");
  if (knows_launcher_ && launcher->own_line(job)->sections.size() > 1)
    throw InputError({"the launch line"}, "it has several programs", "tune one at a time");
  if (knows_launcher_ && launcher->policy(job).grants_cpus && !inside_slurm_job())
    throw InputError({std::string(launcher->program)}, "each run would wait for nodes of its own",
                     "use 'rankfit tune' inside sbatch or salloc");
  if (const auto obstacle =
          knows_launcher_ && line.obstacle.empty() ? program_obstacle(job, line) : std::nullopt)
    throw InputError({}, *obstacle, "check its name");
  if (!line.cpu_limit.empty())
    throw InputError({"the launch line"},
                     quote(line.cpu_limit) + " keeps the job to CPUs that the layouts would leave",
                     "leave it out");
  find_nodes(job, line);

  const bool counts_nodes = mentions(typed_, "{nodes}");
  const std::uint32_t threads = std::max(1U, mentions(typed_, "OMP_NUM_THREADS={") ? 1 : openmp_threads(job));
  typed_layout_ = {space_.nodes, std::max(1U, space_.cores / threads), threads};
  const StartingJob whole = without_library(StartingJob(filled(typed_layout_)));
  if (const std::uint32_t ranks = counts_nodes ? 0 : expected_ranks(whole, launch_options_of(whole));
      ranks > 0)
    typed_layout_.ranks_per_node = (ranks + space_.nodes - 1) / space_.nodes;
}

void LayoutLauncher::find_nodes(const StartingJob& job, const LaunchOptions& line) {
  std::vector<Host> hosts = hosts_as_typed(job, line);
  if (line.hosts_wanted && !mentions(typed_, "{nodes}"))
    hosts.resize(std::min<std::size_t>(hosts.size(), *line.hosts_wanted));
  std::vector<Node> nodes;
  try {
    for (HostReport& report : survey_hosts(hosts, job)) {
      if (!report.claimed_cpus.empty() && notes_.empty())
        notes_.push_back(fmt::format("other processes are busy on CPUs {} of {}, and will disturb the times",
                                     format_ranges(report.claimed_cpus), hosts[nodes.size()].name));
      own_cpus_[host_key(hosts[nodes.size()].name)] = report.node.cpus();
      nodes.push_back(std::move(report.node));
    }
  } catch (const InputError&) {
    nodes.assign(hosts.size(), node_of_this_host());
    notes_.emplace_back("the hosts could not be asked for their cores, and are taken to be like this one");
  }
  node_ = std::ranges::min(nodes, {}, &Node::core_count);
  for (std::uint32_t i = 0; i < hosts.size(); ++i) {
    hosts[i].node = i;
    if (const auto slots = hosts[i].slots) fewest_slots_ = std::min(*slots, fewest_slots_.value_or(*slots));
    const auto bytes = static_cast<double>(hosts[i].memory_bytes.value_or(nodes[i].memory_bytes));
    if (bytes > 0 && (node_memory_bytes_ == 0 || bytes < node_memory_bytes_)) node_memory_bytes_ = bytes;
  }
  if (const auto obstacle = shared_host_obstacle(hosts, nodes))
    throw InputError({"the job's hosts"}, *obstacle, "ask for whole nodes");
  const auto count = static_cast<std::uint32_t>(hosts.size());
  space_ = {count, count, node_.core_count(), node_.cpu_count() / node_.core_count(),
            node_.count_of(&Core::memory_domain)};
}

bool LayoutLauncher::is_bound_as_asked(const LayoutLaunch& launch, const RankLayout& layout) const {
  if (!have_own_cpus(launch.processes, layout.threads)) return false;
  const Node first = node_.restricted_to(cpus_of(launch.processes.front()));
  return (space_.uses_hardware_threads(layout) ? first.cpu_count() : first.core_count()) ==
         space_.width(layout);
}

bool LayoutLauncher::keeps_to_own_cpus(const LayoutLaunch& launch) const {
  const std::vector<std::string> names = host_names_of(launch.processes);
  for (std::size_t rank = 0; rank < names.size(); ++rank) {
    const auto own = own_cpus_.find(host_key(names[rank]));
    if (own != own_cpus_.end() && !std::ranges::includes(own->second, cpus_of(launch.processes[rank])))
      return false;
  }
  return true;
}

bool LayoutLauncher::passes_threads() const { return mentions(typed_, "{threads}"); }

Command LayoutLauncher::filled(const RankLayout& layout) const {
  const std::array values{layout.ranks(), layout.threads, layout.nodes, layout.ranks_per_node,
                          space_.width(layout)};
  Command command = typed_;
  for (std::string& word : command) {
    for (std::size_t i = 0; i < placeholders.size(); ++i) {
      for (std::size_t at = 0; (at = word.find(placeholders[i], at)) != std::string::npos; ++at) {
        if (at == 0 || word[at - 1] != '$')
          word.replace(at, placeholders[i].size(), std::to_string(values[i]));
      }
    }
  }
  return command;
}

LayoutLaunch LayoutLauncher::as_typed() const {
  if (!knows_launcher_) return launch_for(typed_layout_);
  LayoutLaunch launch{filled(typed_layout_), typed_layout_.threads};
  launch.processes = processes_if_known(launch.command);
  if (launch.processes.empty()) return launch;
  launch.binds_threads = launch.processes.front().binds_threads != 0;
  if (openmp_threads(StartingJob(launch.command)) == 0 && !passes_threads() &&
      cpus_of(launch.processes.front()).size() > 1)
    launch.threads = 0;
  return launch;
}

LayoutLaunch LayoutLauncher::launch_for(const RankLayout& layout) const {
  LayoutLaunch launch{filled(layout), layout.threads};
  const bool uses_hardware_threads = space_.uses_hardware_threads(layout);
  const std::string threads = std::to_string(layout.threads);
  std::vector<Variable> settings{{"OMP_NUM_THREADS", threads}};
  // A library that the user has kept to one thread stays so.
  for (const char* name : {"MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"}) {
    if (parse_digits(environment(name)) > 1U) settings.push_back({name, threads});
  }
  if (knows_launcher_) {
    const StartingJob job = without_library(StartingJob(launch.command));
    launch.command = with_env(block_launcher(job)->start_in_blocks(
        job, {layout.nodes, layout.ranks_per_node, space_.width(layout), uses_hardware_threads, node_,
              fewest_slots_ && layout.ranks_per_node > *fewest_slots_}));
    launch.processes = processes_if_known(launch.command);
    // The threads of ranks that share their CPUs would all be bound to the first ones.
    launch.binds_threads = layout.threads > 1 && have_own_cpus(launch.processes, layout.threads);
    const std::array<const char*, 4> values{uses_hardware_threads ? "threads" : "cores",
                                            layout.is_spread ? "spread" : "close", "", ""};
    for (std::size_t i = 0; i < values.size(); ++i)
      settings.push_back({thread_binding_variables[i], launch.binds_threads ? values[i] : ""});
  }
  launch.command = with_settings(std::move(launch.command), std::move(settings));
  return launch;
}

}  // namespace rankfit
