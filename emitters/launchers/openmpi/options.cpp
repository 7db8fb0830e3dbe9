#include <algorithm>
#include <map>

#include "core/text.hpp"
#include "emitters/launchers/openmpi/openmpi.hpp"
#include "topology/allocation/allocation.hpp"

namespace rankfit {
namespace {

constexpr std::size_t mca_prefix_length = std::string_view("OMPI_MCA_").size();

/// "ppr:4:socket:PE=2", "slot:PE=2", "node" and the like.
void read_map_by(const Option& option, LaunchOptions& options) {
  const std::string value = lowercase(option.value());
  auto fields = split(value, ':');
  if (option.name == "ppr") fields.insert(fields.begin(), "ppr");
  const bool has_count = fields[0] == "ppr" && fields.size() >= 3;
  const std::string_view unit = fields[has_count ? 2 : 0];
  const bool is_package = unit == "socket" || unit == "package";
  for (const std::string_view modifier : words(value, ":,")) {
    if (modifier.starts_with("pe=")) options.cores_per_rank = options.count_in(modifier.substr(3));
    if (is_among(modifier, "nolocal span hwtcpus") || modifier.starts_with("pe-list"))
      effects::conflict(option, options);
    if (modifier.starts_with("pe-list")) effects::cpu_limit(option, options);
  }
  if (has_count && (unit == "node" || is_package || unit == "numa")) {
    (unit == "node" ? options.ranks_per_host
     : is_package   ? options.ranks_per_package
                    : options.ranks_per_memory_domain) = options.count_in(fields[1]);
    options.binding = unit == "node" ? Binding::by_core : Binding::spread;
  } else if (unit.empty() || unit == "slot" || (unit == "core" && !has_count)) {
    if (!unit.empty()) options.binding = Binding::by_core;
  } else {
    options.is_cyclic = unit == "node";
    if (is_package || unit == "numa")
      options.binding = is_package ? Binding::by_package : Binding::by_memory_domain;
    // Cores for threads can only be asked for beside some policy, so that one is hardly a choice.
    if (!options.cores_per_rank || !(is_package || is_among(unit, "node numa")))
      effects::conflict(option, options);
  }
  if (!unit.empty()) effects::mapping(option, options);
}

void read_bind_to(const Option& option, LaunchOptions& options) {
  if (!lowercase(option.value()).starts_with("core")) effects::conflict(option, options);
}

void read_rank_by(const Option& option, LaunchOptions& options) {
  if (!is_among(lowercase(option.value()), "slot core")) effects::conflict(option, options);
}

void read_mpirun_hosts(const Option& option, LaunchOptions& options) {
  if (!options.host_file.empty()) options.note_obstacle("the hosts are named twice");
  options.slots_of_bare_host = 1;
  options.host_list += (options.host_list.empty() ? "" : ",") + option.value();
}

void read_mpirun_host_file(const Option& option, LaunchOptions& options) {
  if (options.names_hosts()) options.note_obstacle("the hosts are named twice");
  options.host_file = option.value();
}

void clashes_with_rankfile(const Option& option, LaunchOptions& options) {
  options.note_obstacle(quote(option.words.front()) + " does not go with a rankfile");
}

constexpr auto mpirun_rules = [] {
  using enum OptionRole;
  using namespace effects;
  using Options = LaunchOptions;
  constexpr auto one_per_host = [](const Option& /*option*/, Options& options) {
    options.ranks_per_host = 1;
  };
  constexpr auto cyclic = [](const Option& /*option*/, Options& options) { options.is_cyclic = true; };
  return std::to_array<OptionRule>({
      {"n np c", Takes::value, rank_count},
      {"H host", Takes::value, placement, {read_mpirun_hosts}},
      {"hostfile machinefile default-hostfile", Takes::value, placement, {read_mpirun_host_file}},
      {"map-by mapby ppr", Takes::value, placement, {read_map_by}},
      {"rank-by rankby", Takes::value, placement, {mapping, read_rank_by}},
      {"rf rankfile", Takes::value, placement, {mapping, conflict}},
      {"N npernode", Takes::value, placement, {count<&Options::ranks_per_host>, mapping}},
      {"npersocket", Takes::value, placement, {count<&Options::ranks_per_package>, mapping}},
      {"pernode", Takes::nothing, placement, {one_per_host, mapping}},
      {"bynode", Takes::nothing, placement, {cyclic, mapping, conflict}},
      {"nolocal", Takes::nothing, placement, {mapping, conflict}},
      {"byslot bycore oversubscribe nooversubscribe", Takes::nothing, placement},
      {"bind-to bindto", Takes::value, binding, {read_bind_to}},
      {"bind-to-core", Takes::nothing, binding},
      {"bind-to-socket use-hwthread-cpus", Takes::nothing, binding, {conflict}},
      {"cpu-list cpu-set", Takes::value, binding, {conflict, cpu_limit}},
      {"cpus-per-proc cpus-per-rank", Takes::value, cpu_count, {count<&Options::cores_per_rank>}},
      {"wd wdir", Takes::value, other, {text<&Options::folder>}},
      {"app hnp max-vm-size tune am add-host add-hostfile", Takes::value, other, {clashes_with_rankfile}},
      {"s preload-binary dvm", Takes::nothing, other, {clashes_with_rankfile}},
      {"report-pid report-uri", Takes::value, output},
      {"output output-filename xterm", Takes::value, output, {numbered_streams}},
      {"xml tag-output", Takes::nothing, output, {numbered_streams}},
      {"stdin", Takes::value, other, {stream_target}},
      {"mca gmca omca prtemca pmixmca gpmixmca", Takes::name_and_value},
      {"x prefix preload-files cf cartofile debugger launch-agent ompi-server display path personality",
       Takes::value},
      {"report-events timeout xml-file max-restarts runtime-options tmpdir forward-signals", Takes::value},
      {"exec-agent with-ft memory-alloc-kinds pset rtos", Takes::value},
  });
}();

bool asks_to_oversubscribe(const Option& option) {
  const std::string value = lowercase(option.value());
  return option.name == "oversubscribe" ||
         (parameter_of(option) == "rmaps_base_oversubscribe" && !is_among(value, "0 false")) ||
         ((is_among(option.name, "map-by mapby") || option_for(parameter_of(option)) == "map-by") &&
          std::ranges::count(words(value, ":,"), "oversubscribe") > 0);
}

/// `parameters` are those from outside the line. Each gives way to a later one, and all to the line.
LaunchOptions mpirun_options(const LaunchLine& line, std::vector<Option> parameters) {
  LaunchOptions options;
  for (const Section& section : line.sections) {
    if (line.sections.size() > 1 && section.has_option("H host hostfile machinefile default-hostfile"))
      options.note_obstacle("the programs name hosts of their own");

    parameters.insert(parameters.end(), section.options.begin(), section.options.end());
  }
  options.oversubscribes = std::ranges::any_of(parameters, asks_to_oversubscribe);
  std::map<std::string_view, Command> policies;
  for (const Option& option : parameters) {
    if (const std::string_view name = option_for(parameter_of(option)); !name.empty())
      policies[name] = option.words;
  }
  const auto default_hosts = policies.extract("default-hostfile");
  for (const auto& [name, policy] : policies) {
    if (!line.sections.front().has_option(name)) options.read(mpirun_table.implied(name, policy));
  }
  options.read(line);
  if (default_hosts && !options.names_hosts() && !present_allocation())
    options.host_file = default_hosts.mapped().back();

  if (options.cores_per_rank && !options.binding) options.binding = Binding::by_core;
  if (!options.ranks && options.cores_per_rank && !options.ranks_per_host && !options.ranks_per_package &&
      !options.ranks_per_memory_domain)
    options.note_obstacle("the number of ranks is not on the launch line");
  return options;
}

}  // namespace

constexpr OptionTable mpirun_table{OptionTable::Syntax::any_dashes, mpirun_rules};

std::string_view parameter_of(const Option& option) {
  if (option.rule == nullptr || option.rule->takes != Takes::name_and_value || option.words.size() != 3)
    return {};
  return option.words[1];
}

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

Command placement_variables(const LaunchLine& line) {
  Command names = line.variables_from("OMPI_MCA_");
  std::ranges::move(line.variables_from("PRTE_MCA_"), std::back_inserter(names));
  std::erase_if(names,
                [](const std::string& name) { return option_for(name.substr(mca_prefix_length)).empty(); });
  return names;
}

LaunchOptions recorded_mpirun_options(const LaunchLine& line) { return mpirun_options(line, {}); }

LaunchOptions starting_mpirun_options(const LaunchLine& line, const StartingJob& job) {
  std::vector<Option> from_files;
  for (const auto& [parameter, value] : site_parameters_of(line.head.back(), job.mpirun.version))
    from_files.push_back(mpirun_table.implied("mca", {"--mca", parameter, value}));
  std::vector<Option> parameters = from_files;
  for (const std::string& name : placement_variables(line))
    parameters.push_back(
        mpirun_table.implied("mca", {"--mca", name.substr(mca_prefix_length), line.variable(name)}));
  LaunchOptions options = mpirun_options(line, std::move(parameters));
  options.site_options = std::move(from_files);
  return options;
}

}  // namespace rankfit
