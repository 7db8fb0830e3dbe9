#include "emitters/launchers/hydra.hpp"

#include "core/process/environment.hpp"
#include "core/text.hpp"
#include "emitters/launchers/openmpi.hpp"

namespace rankfit {
namespace {

constexpr std::string_view hydra_host_files = "f hostfile machinefile machine";
constexpr std::string_view hydra_host_lists = "hosts host hostlist";
constexpr std::string_view hydra_placement = "ppn perhost grr bind-to binding map-by rankmap order-nodes";
constexpr std::string_view hydra_other_values =
    "n np genvlist envlist wdir gwdir path gpath configfile launcher launcher-exec bootstrap bootstrap-exec "
    "bootstrap-exec-args rmk topolib membind demux iface localhost nameserver outfile-pattern "
    "errfile-pattern outfile errfile "
    "prepend-pattern usize gpus-per-proc g memory-alloc-kinds s gtool gtoolfile umask branch-count "
    "hosts-group";

OptionShape hydra_option(std::string_view word, std::string_view next_word) {
  OptionShape shape = long_option(word, [](std::string_view name) {
    return is_among(name, hydra_host_files) || is_among(name, hydra_host_lists) ||
           is_among(name, hydra_placement) || is_among(name, hydra_other_values);
  });
  if (is_among(shape.name, "genv env") && word.find('=') == std::string_view::npos)
    shape.values = next_word.find('=') == std::string_view::npos ? 2 : 1;
  return shape;
}

void read_hydra_option(const Option& option, LaunchOptions& launch_options) {
  const std::string& name = option.name;
  const std::string value = option.value();
  if (is_among(name, hydra_host_files) || is_among(name, hydra_host_lists)) {
    if (launch_options.names_hosts()) launch_options.note_obstacle("the hosts are named twice");
    (is_among(name, hydra_host_files) ? launch_options.host_file : launch_options.host_list) = value;
  } else if (is_among(name, "ppn perhost grr rr")) {
    launch_options.ranks_per_host = name == "rr" ? 1 : launch_options.count_in(value);
    launch_options.note_mapping(option);
    if (name == "rr") launch_options.note_conflict(option);
  } else if (is_among(name, "bind-to binding") && split(value, ':').front() == "core") {
    launch_options.binding = Binding::by_core;
    if (value != "core")
      launch_options.cores_per_rank = launch_options.count_in(value.substr(value.find(':') + 1));
  } else if (is_among(name, hydra_placement) || name == "membind") {
    launch_options.note_mapping(option);
    launch_options.note_conflict(option);
  } else if (is_among(name, "wdir gwdir")) {
    launch_options.folder = value;
  } else if (is_among(name, "configfile pmi-port gtool gtoolfile hosts-group skip-launch-node nolocal")) {
    launch_options.note_obstacle(quote(option.words.front()) + " does not go with a placement");
  }
}

}  // namespace

std::optional<LaunchLine> hydra_line(const Job& job, Vendor::Name vendor) {
  const auto at = find_launcher(job.launch, mpirun_names);
  if (!at || job.mpirun().name != vendor) return std::nullopt;
  return parse_launch_line(job.launch, *at, hydra_option);
}

LaunchOptions hydra_launch_options(const LaunchLine& line, const Job& job) {
  LaunchOptions launch_options;
  launch_options.count_ranks(line, "n np");
  for (const Section& section : line.sections) {
    for (const Option& option : section.options) read_hydra_option(option, launch_options);
    if (line.sections.size() > 1 && section.has_option("host"))
      launch_options.note_obstacle("the programs name hosts of their own");
  }
  if (job.starts_now && !launch_options.names_hosts())
    launch_options.host_file =
        line.variable(job.mpirun().name == Vendor::intel ? "I_MPI_HYDRA_HOST_FILE" : "HYDRA_HOST_FILE");
  return launch_options;
}

std::string hydra_variable(const LaunchLine& line, const std::string& name) {
  std::string value = line.variable(name);
  for (const Option& option : line.sections.front().options) {
    if (!is_among(option.name, "genv env") || option.words.size() < 2) continue;
    if (option.words[1] == name) value = option.words.back();
    if (option.words[1].starts_with(name + "=")) value = option.words[1].substr(name.size() + 1);
  }
  return value;
}

LaunchLine bare_hydra_line(const Job& job, Vendor::Name vendor) {
  LaunchLine line = hydra_line(job, vendor).value_or(LaunchLine{{"mpiexec"}, {{{}, job.program}}});
  for (const std::string_view names :
       {hydra_host_files, hydra_host_lists, hydra_placement, std::string_view("rr")})
    line.remove_options(names);
  Section& first = line.sections.front();
  if (!first.has_option("n np configfile")) first.options.push_back({"n", {"-n", std::to_string(job.ranks)}});
  return line;
}

Command hydra_passing(Command command, std::size_t launcher, std::span<const Variable> variables) {
  for (const Variable& variable : variables) {
    // The user's own "-genv NAME VALUE" or "-env NAME=VALUE" would replace ours.
    bool is_set_for_all = false;
    for (std::size_t i = launcher + 1; i + 1 < command.size(); ++i) {
      if (!is_among(command[i], "-genv --genv -env --env")) continue;
      std::string& setting = command[i + 1];
      if (setting.starts_with(variable.name + "=")) {
        setting = variable.name + "=" + variable.merged_with(setting.substr(variable.name.size() + 1));
      } else if (setting == variable.name && i + 2 < command.size()) {
        command[i + 2] = variable.merged_with(command[i + 2]);
      } else {
        continue;
      }
      is_set_for_all = is_set_for_all || command[i].ends_with("genv");
    }
    if (is_set_for_all) continue;
    command.insert(command.begin() + static_cast<std::ptrdiff_t>(launcher) + 1,
                   {"-genv", variable.name, variable.merged_with(environment(variable.name))});
  }
  return command;
}

}  // namespace rankfit
