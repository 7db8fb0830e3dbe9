#include "emitters/launchers/openmpi/openmpi.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <sstream>

#include "core/text.hpp"
#include "emitters/files/host_order.hpp"
#include "emitters/files/rankfile.hpp"
#include "emitters/known_formats.hpp"
#include "topology/allocation/allocation.hpp"

namespace rankfit {
namespace {

std::optional<LaunchLine> own_mpirun_line(const Job& job) {
  const auto at = find_launcher(job.launch, mpirun_names);
  if (!at || job.mpirun.vendor != MpiLibrary::Vendor::open_mpi) return std::nullopt;
  return parse_launch_line(job.launch, *at, mpirun_table);
}

bool has_mpirun_5(const Job& job) {
  return job.mpirun.vendor == MpiLibrary::Vendor::open_mpi && job.mpirun.version >= 5;
}

/// Version 4 gives two ranks neighbouring cores, and sends more round the NUMA nodes.
DefaultPolicy mpirun_policy(const Job& job) {
  return {.distribution = Distribution::fill,
          .binding = !has_mpirun_5(job) && job.ranks > 2 ? Binding::by_memory_domain : Binding::by_core,
          .starts_on_own_host = !has_mpirun_5(job),
          .keeps_to_own_cpus = false};
}

/// Beside a policy from its files, version 4 refuses a rankfile, and 5 may drop its cores.
void override_site_policies(const Job& job, const LaunchOptions& launch_options, Section& section) {
  const bool is_version_5 = has_mpirun_5(job);
  for (const Option& setting : launch_options.site_options) {
    const std::string parameter(parameter_of(setting));
    const std::string_view policy = option_for(parameter);
    if (!is_among(policy, "map-by rank-by bind-to") ||
        is_version_5 != (parameter.find("_default_") != std::string::npos))
      continue;
    section.options.push_back(
        {"mca", is_version_5 ? Command{"--prtemca", parameter, policy == "rank-by" ? "slot" : "core"}
                             : Command{"--mca", parameter, ""}});
  }
}

/// The job's line, or a new one, with the number of ranks and without what chooses hosts and cores.
LaunchLine bare_mpirun_line(const Job& job, const LaunchOptions& launch_options) {
  LaunchLine line = own_mpirun_line(job).value_or(LaunchLine{{"mpirun"}, {{{}, job.program}}});
  line.remove_options({OptionRole::placement, OptionRole::binding, OptionRole::cpu_count});
  for (Section& section : line.sections)
    std::erase_if(section.options,
                  [](const Option& option) { return !option_for(parameter_of(option)).empty(); });
  Section& first = line.sections.front();
  if (line.sections.size() == 1 && !first.has_option(OptionRole::rank_count) && !first.has_option("app"))
    first.options.push_back({"n", {"-n", std::to_string(job.ranks)}});
  override_site_policies(job, launch_options, first);
  return line;
}

/// Version 4 rejects the form that version 5 asks for; 5 takes the old one with a warning. Only 4 takes the
/// rankfile for a host file.
template <class Request>
void add_rankfile(const Request& request, Section& section) {
  const bool is_version_5 = has_mpirun_5(request.job);
  // Neither a rankfile nor a list of hosts can name a port.
  const std::vector<Host>& hosts = request.machine.hosts();
  const auto with_login = std::ranges::find_if(
      hosts, [](const Host& host) { return !(host.access.user + host.access.port).empty(); });
  if (with_login != hosts.end())
    section.options.push_back({"hostfile", {"--hostfile", with_login->where.source}});
  else if (is_version_5 && (!inside_slurm_job() || request.launch_options.names_hosts()))
    section.options.push_back(
        {"H", {"-H", hosts_with_counts(request.machine, request.placement, request.machine.launch_order())}});
  const bool has_new_form = is_version_5 && request.file.find(':') == std::string::npos;
  section.options.push_back({"", has_new_form ? Command{"--map-by", "rankfile:file=" + request.file}
                                              : Command{"--rankfile", request.file}});
}

Launch mpirun_start(const LaunchRequest& request) {
  LaunchLine line = bare_mpirun_line(request.job, request.launch_options);
  add_rankfile(request, line.sections.front());
  request.wrap(line, {.rank_variable = std::string(openmpi_format.launcher->rank_variable), .binds = false});
  return line.launch({}, placement_variables(line));
}

bool shares_cores(const ReorderRequest& request) {
  std::vector<std::set<std::uint32_t>> cores(request.machine.hosts().size());
  for (const Slot slot : request.placement)
    cores[request.machine.host_of(slot)].insert(request.cores[slot.value].begin(),
                                                request.cores[slot.value].end());
  return !std::ranges::equal(request.machine.ranks_per_host(request.placement), cores, std::less_equal(), {},
                             std::ranges::size);
}

Reordering mpirun_reorder(const ReorderRequest& request) {
  const std::string yield_parameter = "mpi_yield_when_idle";
  LaunchLine line = bare_mpirun_line(request.job, request.launch_options);
  Section& first = line.sections.front();
  add_rankfile(request, first);
  if (has_mpirun_5(request.job)) first.options.push_back({"", {"--bind-to", "core:overload-allowed"}});
  // A rankfile hides from mpirun that ranks share cores, and they would then spin as they wait.
  const auto sets_yielding = [&](const Option& option) { return parameter_of(option) == yield_parameter; };
  if (shares_cores(request) && std::ranges::none_of(first.options, sets_yielding) &&
      line.variable("OMPI_MCA_" + yield_parameter).empty())
    first.options.push_back({"mca", {"--mca", yield_parameter, "1"}});
  std::ostringstream text;
  write_rankfile_with(text, request.machine, request.placement,
                      [&](Slot slot) { return request.cores[slot.value]; });
  return {line.launch({}, placement_variables(line)), text.str()};
}

Launch pass_through_mpirun(LaunchLine line, const Job& job, std::span<const Variable> variables) {
  const EnvironmentList configured = configured_environment_list(line.head.back(), job.mpirun.version);
  return {mpirun_passing(std::move(line), variables, configured), {}};
}

Launch mpirun_in_blocks(const Job& job, const RankBlocks& blocks) {
  LaunchLine line = own_mpirun_line(job).value();
  Section& section = line.sections.front();
  const bool is_version_5 = has_mpirun_5(job);
  std::erase_if(section.options, [](const Option& option) {
    const std::string_view parameter = option_for(parameter_of(option));
    return is_among(parameter, "map-by rank-by bind-to") ||
           (option.role() != OptionRole::other && option.role() != OptionRole::output &&
            !is_among(option.name, "H host hostfile machinefile default-hostfile"));
  });
  Command added{"-n", std::to_string(blocks.ranks()), "--map-by",
                fmt::format("ppr:{}:node:PE={}", blocks.ranks_per_node, blocks.width)};
  if (blocks.exceeds_slots) added.back() += is_version_5 ? ":OVERSUBSCRIBE" : ",OVERSUBSCRIBE";
  if (blocks.counts_hardware_threads && is_version_5) added.back() += ":HWTCPUS";
  if (blocks.counts_hardware_threads && !is_version_5) added.emplace_back("--use-hwthread-cpus");
  added.insert(added.end(), {"--bind-to", blocks.counts_hardware_threads ? "hwthread" : "core"});
  // Version 5 refuses to bind a rank across packages.
  const std::uint32_t all =
      blocks.counts_hardware_threads ? blocks.node.cpu_count() : blocks.node.core_count();
  if (is_version_5 && blocks.width == all && blocks.node.count_of(&Core::package) > 1)
    added = {"-n", std::to_string(blocks.ranks()), "--map-by", "ppr:1:node", "--bind-to", "none"};
  section.options.insert(section.options.begin(), {"", added});
  return line.launch();
}

constexpr Launcher mpirun_launcher{
    .program = "mpirun",
    .rank_variable = "OMPI_COMM_WORLD_RANK",
    .size_variable = "OMPI_COMM_WORLD_SIZE",
    .serves = "Open MPI",
    .can_start = [](const MpiLibrary& library) { return library.vendor == MpiLibrary::Vendor::open_mpi; },
    .own_line = own_mpirun_line,
    .recorded_options = recorded_mpirun_options,
    .starting_options = starting_mpirun_options,
    .policy = mpirun_policy,
    .start = mpirun_start,
    .reorderer = {.name = "a rankfile",
                  .slots = Reorderer::Slots::rehearsed,
                  .reorder = mpirun_reorder,
                  .orders_within_hosts = true},
    .start_in_blocks = mpirun_in_blocks,
    .options_for_cores =
        [](std::uint32_t cores, const Node& /*node*/) {
          return fmt::format("--map-by slot:PE={} --bind-to core", cores);
        },
    .pass_variables = pass_through_mpirun,
    .write_survey = write_rankfile,
};

}  // namespace

constexpr Format openmpi_format{"openmpi",     &mpirun_launcher, is_rankfile_line,
                                read_rankfile, write_rankfile,   Format::Holds::cores};

}  // namespace rankfit
