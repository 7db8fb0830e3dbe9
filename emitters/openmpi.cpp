#include "emitters/openmpi.hpp"

#include <fmt/format.h>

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

std::string mpirun_line(const Job& job, const Machine& /*machine*/, const std::string& file) {
  LaunchLine line{{"mpirun"}, {{{}, job.program}}};
  if (const auto at = find_launcher(job.launch, mpirun_names);
      at && job.mpi_library.starts_with("Open MPI")) {
    line = parse_launch_line(job.launch, *at, mpirun_option);
  }
  for (Section& section : line.sections) {
    section.remove_options(placement_options_with_values);
    section.remove_options(placement_switches);
    std::erase_if(section.options, [](const Option& option) {
      const std::string_view parameter = parameter_of(option);
      return parameter.starts_with("rmaps_") || parameter.starts_with("hwloc_base_binding");
    });
  }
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

constexpr Launcher mpirun{"openmpi", "mpirun", mpirun_default, mpirun_line};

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

}  // namespace

constexpr Format openmpi_format{"openmpi", &mpirun, true, is_rankfile_line, read_rankfile, write_rankfile};

Command mpirun_passing(const Command& command, std::size_t launcher, std::span<const Variable> variables,
                       const std::string& configured_list) {
  LaunchLine line = parse_launch_line(command, launcher, mpirun_option);
  std::string list = configured_list;
  for (Section& section : line.sections) {
    for (const std::string& own : take_options(section, [](const Option& option) {
           return parameter_of(option) == environment_list ? std::optional(option.words[2]) : std::nullopt;
         })) {
      list = own;
    }
  }

  // mpirun refuses -x beside an environment list, so that list has to carry the variables.
  if (!list.empty()) {
    const auto items = words(list, ";");
    Command settings(items.begin(), items.end());
    for (const Variable& variable : variables) settings.push_back(take_setting(variable, settings));
    std::vector<Option>& options = line.sections.front().options;
    options.insert(
        options.begin(),
        {"mca", {"--mca", std::string(environment_list), fmt::format("{}", fmt::join(settings, ";"))}});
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
