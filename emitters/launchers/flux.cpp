#include <algorithm>
#include <sstream>

#include "core/process/environment.hpp"
#include "core/text.hpp"
#include "emitters/files/host_order.hpp"
#include "emitters/known_formats.hpp"
#include "topology/allocation/host_list.hpp"

namespace rankfit {
namespace {

bool sets_affinity(const Option& option) {
  return is_among(option.name, "o setopt") && option.value().starts_with("cpu-affinity");
}

void read_shell_option(const Option& option, LaunchOptions& options) {
  if (sets_affinity(option) && !option.value().ends_with("per-task")) effects::conflict(option, options);
}

void read_taskmap(const Option& option, LaunchOptions& options) {
  options.is_cyclic = option.value() == "cyclic";
  if (option.value() != "block") effects::conflict(option, options);
  if (!is_among(option.value(), "block cyclic")) effects::own_order(option, options);
}

constexpr auto flux_rules = [] {
  using enum OptionRole;
  using namespace effects;
  using Options = LaunchOptions;
  return std::to_array<OptionRule>({
      {"n ntasks", Takes::value, rank_count},
      {"N nodes", Takes::value, placement, {count<&Options::hosts_wanted>}},
      {"taskmap", Takes::value, placement, {mapping, read_taskmap}},
      {"x exclusive", Takes::nothing, placement},
      {"c cores-per-task", Takes::value, cpu_count, {count<&Options::cores_per_rank>}},
      {"tasks-per-node", Takes::value, other, {count<&Options::ranks_per_host>, mapping}},
      {"o setopt", Takes::value, other, {read_shell_option}},
      {"cwd", Takes::value, other, {text<&Options::folder>}},
      {"requires cores tasks-per-core", Takes::value, other, {obstacle}},
      {"g t q S B", Takes::value},
      {"l label-io", Takes::nothing, other, {numbered_streams}},
      {"unbuffered verbose quiet dry-run debug", Takes::nothing},
  });
}();

std::optional<LaunchLine> own_flux_line(const Job& job) {
  const auto at = find_launcher(job.launch, "flux");
  if (!at || *at + 1 == job.launch.size() || job.launch[*at + 1] != "run") return std::nullopt;
  return parse_launch_line(job.launch, *at + 1, {OptionTable::Syntax::getopt, flux_rules});
}

LaunchOptions flux_options(const LaunchLine& line, LaunchOptions options) {
  options.read(line);
  if (!options.hosts_wanted)
    options.note_obstacle("without -N, Flux decides itself which nodes the job gets");
  return options;
}

LaunchOptions starting_flux_options(const LaunchLine& line, const StartingJob& /*job*/) {
  LaunchOptions options;
  if (environment("FLUX_URI").empty())
    options.note_obstacle(
        "Flux has yet to choose the nodes; use 'rankfit run' inside 'flux batch' or 'flux alloc'");
  return flux_options(line, std::move(options));
}

Launch flux_start(const LaunchRequest& request) {
  LaunchLine line =
      own_flux_line(request.job).value_or(LaunchLine{{"flux", "run"}, {{{}, request.job.program}}});
  Section& section = line.sections.front();
  line.remove_options({OptionRole::placement});
  std::erase_if(section.options, sets_affinity);
  const std::vector<std::uint32_t> counts = request.machine.ranks_per_host(request.placement);
  std::vector<std::string> hosts;
  for (const std::uint32_t host : request.machine.launch_order()) {
    if (counts[host] > 0) hosts.push_back(request.machine.hosts()[host].name);
  }
  // The file does not choose the nodes.
  Command added{"-N",
                std::to_string(hosts.size()),
                "--exclusive",
                "--requires=host:" + compress_host_list(hosts),
                "--taskmap=hostfile:" + request.file,
                "-o",
                request.wrapper ? "cpu-affinity=off" : "cpu-affinity=per-task"};
  if (!section.has_option("n ntasks tasks-per-node"))
    added.insert(added.end(), {"-n", std::to_string(request.job.ranks)});
  section.options.insert(section.options.begin(), {"", added});
  request.wrap(line, {"FLUX_TASK_RANK"});
  return line.launch();
}

Reordering flux_reorder(const ReorderRequest& request) {
  LaunchLine line = own_flux_line(request.job).value();
  Section& section = line.sections.front();
  section.remove_options("taskmap");
  section.options.push_back({"taskmap", {"--taskmap=hostfile:" + request.file}});
  std::ostringstream text;
  write_host_order(text, request.machine, request.placement);
  return {line.launch(), text.str()};
}

constexpr Launcher flux_launcher{
    .program = "flux run",
    .rank_variable = "FLUX_TASK_RANK",
    .can_start = [](const MpiLibrary& /*library*/) { return true; },
    .own_line = own_flux_line,
    .recorded_options = [](const LaunchLine& line) { return flux_options(line, {}); },
    .starting_options = starting_flux_options,
    .policy =
        [](const Job& /*job*/) {
          return DefaultPolicy{Distribution::even, Binding::spread};
        },
    .start = flux_start,
    .reorderer = {"Flux's task map", Reorderer::Slots::by_counts, flux_reorder},
    .reads_file_on_nodes = true,
};

Placement read_flux(LineReader& lines, const Machine& machine, std::uint32_t ranks) {
  return read_host_order(lines, machine, ranks, Binding::spread);
}

}  // namespace

/// Its file looks like Slurm's.
constexpr Format flux_format{"flux",    &flux_launcher,   [](std::string_view /*line*/) { return false; },
                             read_flux, write_host_order, Format::Holds::hosts};

}  // namespace rankfit
