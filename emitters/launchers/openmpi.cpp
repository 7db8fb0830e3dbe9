#include "emitters/launchers/openmpi.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/text.hpp"
#include "emitters/files/host_order.hpp"
#include "emitters/files/rankfile.hpp"
#include "topology/allocation/allocation.hpp"

namespace rankfit {
namespace {

constexpr std::string_view parameter_options = "mca gmca omca prtemca pmixmca gpmixmca";
constexpr std::string_view count_options = "n np c";
constexpr std::string_view host_options = "H host hostfile machinefile default-hostfile";
/// What a rankfile replaces, beside the hosts.
constexpr std::string_view placement_options_with_values =
    "map-by rank-by bind-to mapby rankby bindto ppr N npernode npersocket cpu-list cpu-set cpus-per-proc "
    "cpus-per-rank rf rankfile";
constexpr std::string_view placement_switches =
    "bynode byslot bycore pernode bind-to-core bind-to-socket nolocal oversubscribe nooversubscribe "
    "use-hwthread-cpus";
constexpr std::string_view other_options_with_values =
    "x app prefix preload-files am tune cf cartofile debugger hnp launch-agent max-vm-size ompi-server "
    "output-filename output display path personality report-events report-pid report-uri stdin timeout wdir "
    "wd "
    "xml-file xterm max-restarts runtime-options tmpdir forward-signals exec-agent with-ft "
    "memory-alloc-kinds pset rtos add-host add-hostfile";

/// The option that an MCA parameter stands for, if it is about placement.
std::string_view option_for(std::string_view parameter) {
  if (is_among(parameter,
               "rmaps_base_mapping_policy rmaps_base_schedule_policy rmaps_default_mapping_policy"))
    return "map-by";
  if (is_among(parameter, "rmaps_base_ranking_policy rmaps_default_ranking_policy")) return "rank-by";
  if (is_among(parameter, "hwloc_base_binding_policy hwloc_default_binding_policy")) return "bind-to";
  if (is_among(parameter, "orte_default_hostfile prte_default_hostfile")) return "default-hostfile";
  if (is_among(parameter, "rmaps_base_oversubscribe rmaps_base_no_oversubscribe")) return "oversubscribe";
  if (parameter.starts_with("rmaps_base_display") || parameter.ends_with("_verbose") ||
      parameter.ends_with("_priority"))
    return "";
  const bool is_other =
      parameter.starts_with("rmaps") || is_among(parameter,
                                                 "hwloc_base_use_hwthreads_as_cpus hwloc_base_cpu_list "
                                                 "hwloc_base_cpu_set hwloc_default_cpu_list orte_rankfile");
  return is_other ? "cpu-list" : "";
}

constexpr std::size_t mca_prefix_length = std::string_view("OMPI_MCA_").size();

Command placement_variables(const LaunchLine& line) {
  Command names = line.variables_from("OMPI_MCA_");
  std::ranges::move(line.variables_from("PRTE_MCA_"), std::back_inserter(names));
  std::erase_if(names,
                [](const std::string& name) { return option_for(name.substr(mca_prefix_length)).empty(); });
  return names;
}

std::optional<LaunchLine> own_mpirun_line(const Job& job) {
  const auto at = find_launcher(job.launch, mpirun_names);
  if (!at || job.mpirun().name != Vendor::open_mpi) return std::nullopt;
  return parse_launch_line(job.launch, *at, mpirun_option);
}

/// "ppr:4:socket:PE=2", "slot:PE=2", "node" and the like.
void read_mapping(const Option& option, LaunchOptions& launch_options) {
  const std::string value = lowercase(option.value());
  auto fields = split(value, ':');
  if (option.name == "ppr") fields.insert(fields.begin(), "ppr");
  const bool has_count = fields[0] == "ppr" && fields.size() >= 3;
  const std::string_view unit = fields[has_count ? 2 : 0];
  const bool is_package = unit == "socket" || unit == "package";
  const auto modifiers = words(value, ":,");
  for (const std::string_view modifier : modifiers) {
    if (modifier.starts_with("pe="))
      launch_options.cores_per_rank = launch_options.count_in(modifier.substr(3));
    if (is_among(modifier, "nolocal span hwtcpus") || modifier.starts_with("pe-list"))
      launch_options.note_conflict(option);
  }
  if (has_count && (unit == "node" || is_package || unit == "numa")) {
    (unit == "node" ? launch_options.ranks_per_host
     : is_package   ? launch_options.ranks_per_package
                    : launch_options.ranks_per_memory_domain) = launch_options.count_in(fields[1]);
    launch_options.binding = unit == "node" ? Binding::by_core : Binding::spread;
  } else if (unit.empty() || unit == "slot" || (unit == "core" && !has_count)) {
    if (!unit.empty()) launch_options.binding = Binding::by_core;
  } else {
    launch_options.is_cyclic = unit == "node";
    if (is_package || unit == "numa")
      launch_options.binding = is_package ? Binding::by_package : Binding::by_memory_domain;
    // Cores for threads can only be asked for beside some policy, so that one is hardly a choice.
    if (!launch_options.cores_per_rank || !(is_package || is_among(unit, "node numa")))
      launch_options.note_conflict(option);
  }
  if (!unit.empty()) launch_options.note_mapping(option);
}

void read_mpirun_option(const Option& option, LaunchOptions& launch_options) {
  const std::string& name = option.name;
  if (is_among(name, "map-by mapby ppr")) {
    read_mapping(option, launch_options);
  } else if (is_among(name, "N npernode pernode npersocket")) {
    (name == "npersocket" ? launch_options.ranks_per_package : launch_options.ranks_per_host) =
        name == "pernode" ? 1 : launch_options.count_in(option.value());
    launch_options.note_mapping(option);
  } else if (is_among(name, "cpus-per-proc cpus-per-rank")) {
    launch_options.cores_per_rank = launch_options.count_in(option.value());
  } else if (is_among(name, "bind-to bindto")) {
    if (!lowercase(option.value()).starts_with("core")) launch_options.note_conflict(option);
  } else if (is_among(name, "rank-by rankby rf rankfile bynode nolocal")) {
    launch_options.is_cyclic = launch_options.is_cyclic || name == "bynode";
    launch_options.note_mapping(option);
    if (!name.starts_with("rank") || !is_among(lowercase(option.value()), "slot core"))
      launch_options.note_conflict(option);
  } else if (is_among(name, "cpu-list cpu-set bind-to-socket use-hwthread-cpus")) {
    launch_options.note_conflict(option);
  } else if (is_among(name, "wd wdir")) {
    launch_options.folder = option.value();
  } else if (is_among(name, "app s preload-binary dvm hnp max-vm-size tune am add-host add-hostfile")) {
    launch_options.note_obstacle(quote(option.words.front()) + " does not go with a rankfile");
  }
}

void read_hosts(const LaunchLine& line, LaunchOptions& launch_options) {
  for (const Section& section : line.sections) {
    for (const Option& option : section.options) {
      if (!is_among(option.name, host_options)) continue;
      const bool is_list = is_among(option.name, "H host");
      if (line.sections.size() > 1) launch_options.note_obstacle("the programs name hosts of their own");
      if (!launch_options.host_file.empty() || (!is_list && !launch_options.host_list.empty()))
        launch_options.note_obstacle("the hosts are named twice");
      if (is_list) launch_options.slots_of_bare_host = 1;
      if (is_list && !launch_options.host_list.empty()) launch_options.host_list += ",";
      (is_list ? launch_options.host_list : launch_options.host_file) += option.value();
    }
  }
}

LaunchOptions mpirun_launch_options(const LaunchLine& line, const Job& job) {
  LaunchOptions launch_options;
  launch_options.count_ranks(line, count_options);
  read_hosts(line, launch_options);
  // The files' parameters give way to the variables, and those to the line.
  std::map<std::string, Option> policies;
  const auto set = [&](std::string_view parameter, const Command& words) {
    const std::string name(option_for(parameter));
    if (!name.empty()) policies[name] = {name, words};
  };
  for (const auto& [parameter, value] : job.site_parameters) set(parameter, {"--mca", parameter, value});
  for (const std::string& name : job.starts_now ? placement_variables(line) : Command())
    set(name.substr(mca_prefix_length), {"--mca", name.substr(mca_prefix_length), line.variable(name)});
  for (const Section& section : line.sections) {
    for (const Option& option : section.options) set(parameter_of(option), option.words);
  }
  for (const auto& [name, option] : policies) {
    if (!line.sections.front().has_option(name)) read_mpirun_option(option, launch_options);
    if (name == "default-hostfile" && !launch_options.names_hosts() && !present_allocation())
      launch_options.host_file = option.value();
  }
  for (const Section& section : line.sections) {
    for (const Option& option : section.options) read_mpirun_option(option, launch_options);
  }
  if (launch_options.cores_per_rank && !launch_options.binding) launch_options.binding = Binding::by_core;
  if (!launch_options.ranks && launch_options.cores_per_rank && !launch_options.ranks_per_host &&
      !launch_options.ranks_per_package && !launch_options.ranks_per_memory_domain)
    launch_options.note_obstacle("the number of ranks is not on the launch line");
  return launch_options;
}

/// Version 4 gives two ranks neighbouring cores, and sends more round the NUMA nodes.
DefaultPolicy mpirun_policy(const Job& job) {
  const bool is_version_4 = job.mpirun().name != Vendor::open_mpi || job.mpirun().version < 5;
  return {Distribution::fill, is_version_4 && job.ranks > 2 ? Binding::by_memory_domain : Binding::by_core,
          is_version_4 && job.starts_now};
}

Launch mpirun_start(const LaunchRequest& plan) {
  const Job& job = plan.job;
  LaunchLine line = own_mpirun_line(job).value_or(LaunchLine{{"mpirun"}, {{{}, job.program}}});
  for (const std::string_view names : {host_options, placement_options_with_values, placement_switches})
    line.remove_options(names);
  for (Section& section : line.sections)
    std::erase_if(section.options,
                  [](const Option& option) { return !option_for(parameter_of(option)).empty(); });
  Section& first = line.sections.front();
  if (line.sections.size() == 1 && !first.has_option(count_options) && !first.has_option("app")) {
    first.options.push_back({"n", {"-n", std::to_string(job.ranks)}});
  }
  // Beside a policy from its files, version 4 refuses a rankfile, and 5 may drop its cores.
  const bool is_version_5 = job.mpirun().name == Vendor::open_mpi && job.mpirun().version >= 5;
  for (const auto& entry : job.site_parameters) {
    if (is_among(option_for(entry.first), "map-by rank-by bind-to") &&
        is_version_5 == (entry.first.find("_default_") != std::string::npos))
      first.options.push_back({"mca",
                               {is_version_5 ? "--prtemca" : "--mca", entry.first,
                                is_version_5 && option_for(entry.first) != "rank-by" ? "core"
                                : is_version_5                                       ? "slot"
                                                                                     : ""}});
  }
  // Version 4 rejects the form that version 5 asks for; 5 takes the old one with a warning. Only 4 takes the
  // rankfile for a host file.
  if (is_version_5 && (!inside_slurm_job() || (plan.launch_options.names_hosts() && job.starts_now)))
    first.options.push_back(
        {"H", {"-H", hosts_with_counts(plan.machine, plan.placement, plan.machine.launch_order())}});
  const bool has_new_form = is_version_5 && plan.file.find(':') == std::string::npos;
  first.options.push_back({"", has_new_form ? Command{"--map-by", "rankfile:file=" + plan.file}
                                            : Command{"--rankfile", plan.file}});
  plan.wrap(line, {std::string(openmpi_format.launcher->rank_variable), false});
  return line.launch({}, placement_variables(line));
}

constexpr Launcher mpirun{"mpirun",
                          "OMPI_COMM_WORLD_RANK",
                          [](const Vendor& library) { return library.name == Vendor::open_mpi; },
                          own_mpirun_line,
                          mpirun_launch_options,
                          mpirun_policy,
                          mpirun_start};

}  // namespace

constexpr Format openmpi_format{"openmpi",     &mpirun,        is_rankfile_line,
                                read_rankfile, write_rankfile, Format::Holds::cores};

OptionShape mpirun_option(std::string_view word, std::string_view /*next_word*/) {
  OptionShape shape = long_option(word, [](std::string_view name) {
    return is_among(name, count_options) || is_among(name, host_options) ||
           is_among(name, placement_options_with_values) || is_among(name, other_options_with_values);
  });
  if (is_among(shape.name, parameter_options)) shape.values = 2;
  return shape;
}

std::string_view parameter_of(const Option& option) {
  if (!is_among(option.name, parameter_options) || option.words.size() != 3) return {};
  return option.words[1];
}

}  // namespace rankfit
