#include "emitters/openmpi.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "core/text.hpp"
#include "emitters/formats.hpp"
#include "emitters/rankfile.hpp"

namespace rankfit {
namespace {

constexpr std::string_view parameter_options = "mca gmca omca prtemca pmixmca gpmixmca";
constexpr std::string_view count_options = "n np c";
/// What a rankfile replaces. It also serves as the host file.
constexpr std::string_view placement_options_with_values =
    "map-by rank-by bind-to ppr N npernode npersocket cpu-list cpu-set cpus-per-proc cpus-per-rank rf "
    "rankfile "
    "H host hostfile machinefile default-hostfile";
constexpr std::string_view placement_switches =
    "bynode byslot bycore pernode bind-to-core bind-to-socket nolocal oversubscribe nooversubscribe "
    "use-hwthread-cpus";
constexpr std::string_view other_options_with_values =
    "x app prefix preload-files am tune cf cartofile debugger hnp launch-agent max-vm-size ompi-server "
    "output-filename output display path personality report-events report-pid report-uri stdin timeout wdir "
    "wd "
    "xml-file xterm max-restarts runtime-options tmpdir forward-signals exec-agent with-ft "
    "memory-alloc-kinds";
constexpr std::string_view mapping_options =
    "map-by rank-by ppr N npernode npersocket rf rankfile bynode pernode nolocal";
constexpr std::string_view environment_list = "mca_base_env_list";

/// Long options have one dash or two.
OptionShape mpirun_option(std::string_view word) {
  const std::string_view body = word.substr(std::min(word.find_first_not_of('-'), word.size()));
  const std::string name(body.substr(0, body.find('=')));
  if (is_among(name, parameter_options)) return {name, 2};
  const bool has_value = is_among(name, count_options) || is_among(name, placement_options_with_values) ||
                         is_among(name, other_options_with_values);
  return {name, has_value && name.size() == body.size() ? 1U : 0U};
}

/// The name of the MCA parameter that the option sets, if any.
std::string_view parameter_of(const Option& option) {
  if (!is_among(option.name, parameter_options) || option.words.size() != 3) return {};
  return option.words[1];
}

/// Open MPI 4 fills one node after another. Two ranks get neighbouring cores; more go round the NUMA nodes.
Placement mpirun_default(const Machine& machine, std::uint32_t ranks) {
  Placement placement;
  for (std::uint32_t host = 0; placement.size() < ranks; ++host) {
    std::vector<Slot> slots = machine.round_robin(host, &Core::memory_domain);
    if (ranks <= 2) std::ranges::sort(slots);
    placement.insert(placement.end(), slots.begin(), slots.end());
  }
  placement.resize(ranks);
  return placement;
}

bool is_placement_parameter(std::string_view name) {
  return name.starts_with("rmaps_") || name.starts_with("hwloc_base_binding") ||
         is_among(name,
                  "hwloc_base_use_hwthreads_as_cpus hwloc_base_cpu_list hwloc_base_cpu_set orte_rankfile "
                  "orte_default_hostfile");
}

std::optional<LaunchLine> own_mpirun_line(const Job& job) {
  const auto at = find_launcher(job.launch, mpirun_names);
  if (!at || !job.mpi_library.starts_with("Open MPI")) return std::nullopt;
  return parse_launch_line(job.launch, *at, mpirun_option);
}

std::optional<Wishes> mpirun_wishes(const Job& job, const Node& /*node*/) {
  const std::optional<LaunchLine> line = own_mpirun_line(job);
  if (!line) return std::nullopt;
  Wishes wishes;
  for (const Option& option : line->sections.front().options) {
    const bool maps =
        is_among(option.name, mapping_options) || parameter_of(option) == "rmaps_base_mapping_policy";
    if (maps)
      wishes.mapping_options.insert(wishes.mapping_options.end(), option.words.begin(), option.words.end());
    const std::string value = lowercase(option.value());
    std::string_view cores =
        is_among(option.name, "cpus-per-proc cpus-per-rank") ? std::string_view(value) : "";
    for (const std::string_view modifier : words(value, ":,")) {
      if (maps && modifier.starts_with("pe=")) cores = modifier.substr(3);
    }
    if (const auto count = parse_digits(cores); count > 0 && count <= max_cpus_per_node) {
      wishes.cores_per_rank = static_cast<std::uint32_t>(*count);
    }
  }
  return wishes;
}

/// mpirun refuses a rankfile beside a policy from the environment.
Command unset_policies() {
  Command unset;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view name = split(*entry, '=').front();
    if (name.starts_with("OMPI_MCA_") && is_placement_parameter(name.substr(9)))
      unset.insert(unset.end(), {"-u", std::string(name)});
  }
  if (!unset.empty()) unset.insert(unset.begin(), "env");
  return unset;
}

std::string mpirun_line(const Job& job, const Machine& /*machine*/, const std::string& file) {
  LaunchLine line = own_mpirun_line(job).value_or(LaunchLine{{"mpirun"}, {{{}, job.program}}});
  for (Section& section : line.sections) {
    section.remove_options(placement_options_with_values);
    section.remove_options(placement_switches);
    std::erase_if(section.options,
                  [](const Option& option) { return is_placement_parameter(parameter_of(option)); });
  }
  const Command unset = unset_policies();
  line.head.insert(line.head.end() - 1, unset.begin(), unset.end());
  Section& first = line.sections.front();
  if (line.sections.size() == 1 && !first.has_option(count_options) && !first.has_option("app")) {
    first.options.push_back({"n", {"-n", std::to_string(job.ranks)}});
  }
  // Version 4 rejects the form that version 5 asks for; 5 takes the old one with a warning.
  const bool is_version_5 = job.mpi_library.starts_with("Open MPI v5") && file.find(':') == std::string::npos;
  first.options.push_back(
      {"", is_version_5 ? Command{"--map-by", "rankfile:file=" + file} : Command{"--rankfile", file}});
  return shell_line(line.words());
}

constexpr Launcher mpirun{"openmpi", "mpirun", "Open MPI", mpirun_default, mpirun_line, mpirun_wishes};

/// "NAME=value" for the ranks, given the user's own "NAME" or "NAME=value" settings, which it takes out.
std::string take_setting(const Variable& variable, Command& settings) {
  const char* inherited = std::getenv(variable.name.c_str());
  std::string existing = inherited == nullptr ? "" : inherited;
  std::erase_if(settings, [&](const std::string& setting) {
    if (setting.starts_with(variable.name + "=")) existing = setting.substr(variable.name.size() + 1);
    return setting.substr(0, setting.find('=')) == variable.name;
  });
  return variable.name + "=" + variable.merged_with(existing);
}

/// Removes the options for which `value_of` has something, and returns those values.
template <class ValueOf>
Command take_options(Section& section, ValueOf value_of) {
  Command values;
  std::erase_if(section.options, [&](const Option& option) {
    const std::optional<std::string> value = value_of(option);
    if (value) values.push_back(*value);
    return value.has_value();
  });
  return values;
}

/// Refuses settings in files that would clash with ours, or hide them, once the job has started.
void check_files(const Section& section, std::span<const Variable> variables) {
  for (const Option& option : section.options) {
    if (option.name == "app") {
      throw InputError({option.value()}, "mpirun passes no variables to the programs of an --app file",
                       "put them on the command line, separated by ':'");
    }
    if (!is_among(option.name, "tune am")) continue;
    const std::string files = option.value();
    for (const std::string_view file : words(files, ",")) {
      if (::access(std::string(file).c_str(), R_OK) != 0) continue;  // mpirun has a search path of its own
      LineReader lines{std::string(file)};
      while (const auto line = lines.next_uncommented()) {
        const auto is_named = [&](const Variable& variable) {
          return line->find(variable.name) != std::string_view::npos;
        };
        if (is_named({std::string(environment_list), ""}) || std::ranges::any_of(variables, is_named)) {
          lines.fail("this setting would clash with the profiler's preload",
                     "move it to mpirun's command line");
        }
      }
    }
  }
}

}  // namespace

constexpr Format openmpi_format{"openmpi", &mpirun, true, is_rankfile_line, read_rankfile, write_rankfile};

Command mpirun_passing(const Command& command, std::size_t launcher, std::span<const Variable> variables,
                       const EnvironmentList& configured) {
  LaunchLine line = parse_launch_line(command, launcher, mpirun_option);
  std::string list = configured.items;
  std::string delimiter = configured.delimiter;
  for (Section& section : line.sections) {
    check_files(section, variables);
    for (const Option& option : section.options) {
      if (parameter_of(option) == "mca_base_env_list_delimiter") delimiter = option.value();
    }
    for (const std::string& own : take_options(section, [](const Option& option) {
           return parameter_of(option) == environment_list ? std::optional(option.words[2]) : std::nullopt;
         })) {
      list = own;
    }
  }

  // mpirun refuses -x beside an environment list, so that list has to carry the variables.
  if (!list.empty()) {
    const auto items = words(list, delimiter);
    Command settings(items.begin(), items.end());
    for (const Variable& variable : variables) settings.push_back(take_setting(variable, settings));
    std::vector<Option>& options = line.sections.front().options;
    options.insert(
        options.begin(),
        {"mca", {"--mca", std::string(environment_list), fmt::format("{}", fmt::join(settings, delimiter))}});
    return line.words();
  }
  // Each program of the line has its own -x options.
  for (Section& section : line.sections) {
    Command settings = take_options(section, [](const Option& option) {
      return option.name == "x" && option.words.size() == 2 ? std::optional(option.words[1]) : std::nullopt;
    });
    for (const Variable& variable : variables) settings.push_back(take_setting(variable, settings));
    Option passing{"x", {}};
    for (const std::string& setting : settings) passing.words.insert(passing.words.end(), {"-x", setting});
    section.options.insert(section.options.begin(), std::move(passing));
  }
  return line.words();
}

}  // namespace rankfit
