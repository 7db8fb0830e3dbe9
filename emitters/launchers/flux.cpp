#include <fmt/format.h>

#include <algorithm>

#include "core/process/environment.hpp"
#include "core/text.hpp"
#include "emitters/files/host_order.hpp"
#include "topology/allocation/host_list.hpp"

namespace rankfit {
namespace {

OptionShape flux_option(std::string_view word, std::string_view /*next_word*/) {
  return getopt_option(word, "nNcgtqoSB", "exclusive label-io unbuffered verbose quiet dry-run debug");
}

std::optional<LaunchLine> own_flux_line(const Job& job) {
  const auto at = find_launcher(job.launch, "flux");
  if (!at || *at + 1 == job.launch.size() || job.launch[*at + 1] != "run") return std::nullopt;
  return parse_launch_line(job.launch, *at + 1, flux_option);
}

bool sets_affinity(const Option& option) {
  return is_among(option.name, "o setopt") && option.value().starts_with("cpu-affinity");
}

LaunchOptions flux_launch_options(const LaunchLine& line, const Job& /*job*/) {
  LaunchOptions launch_options;
  launch_options.count_ranks(line, "n ntasks");
  for (const Option& option : line.sections.front().options) {
    const std::string value = option.value();
    if (is_among(option.name, "N nodes")) launch_options.hosts_wanted = launch_options.count_in(value);
    if (is_among(option.name, "c cores-per-task"))
      launch_options.cores_per_rank = launch_options.count_in(value);
    if (option.name == "tasks-per-node") launch_options.ranks_per_host = launch_options.count_in(value);
    if (option.name == "cwd") launch_options.folder = value;
    if (is_among(option.name, "taskmap tasks-per-node")) launch_options.note_mapping(option);
    if (option.name == "taskmap") launch_options.is_cyclic = value == "cyclic";
    if ((option.name == "taskmap" && value != "block") ||
        (sets_affinity(option) && !value.ends_with("per-task")))
      launch_options.note_conflict(option);
    if (is_among(option.name, "requires cores tasks-per-core"))
      launch_options.note_obstacle(quote(option.words.front()) + " does not go with a placement");
  }
  if (environment("FLUX_URI").empty())
    launch_options.note_obstacle(
        "Flux has yet to choose the nodes; use 'rankfit run' inside 'flux batch' or 'flux alloc'");
  if (!launch_options.hosts_wanted)
    launch_options.note_obstacle("without -N, Flux decides itself which nodes the job gets");
  return launch_options;
}

Launch flux_start(const LaunchRequest& plan) {
  LaunchLine line = own_flux_line(plan.job).value_or(LaunchLine{{"flux", "run"}, {{{}, plan.job.program}}});
  Section& section = line.sections.front();
  section.remove_options("N nodes taskmap x exclusive");
  std::erase_if(section.options, sets_affinity);
  const std::vector<std::uint32_t> counts = plan.machine.ranks_per_host(plan.placement);
  std::vector<std::string> hosts;
  for (const std::uint32_t host : plan.machine.launch_order()) {
    if (counts[host] > 0) hosts.push_back(plan.machine.hosts()[host].name);
  }
  // The file does not choose the nodes.
  Command added{"-N",
                std::to_string(hosts.size()),
                "--exclusive",
                "--requires=host:" + compress_host_list(hosts),
                "--taskmap=hostfile:" + plan.file,
                "-o",
                plan.wrapper ? "cpu-affinity=off" : "cpu-affinity=per-task"};
  if (!section.has_option("n ntasks tasks-per-node"))
    added.insert(added.end(), {"-n", std::to_string(plan.job.ranks)});
  section.options.insert(section.options.begin(), {"", added});
  plan.wrap(line, {"FLUX_TASK_RANK"});
  return line.launch();
}

constexpr Launcher flux_launcher{"flux run",
                                 "FLUX_TASK_RANK",
                                 [](const Vendor& /*library*/) { return true; },
                                 own_flux_line,
                                 flux_launch_options,
                                 [](const Job& /*job*/) {
                                   return DefaultPolicy{Distribution::even, Binding::spread};
                                 },
                                 flux_start,
                                 true};

Placement read_flux(LineReader& lines, const Machine& machine, std::uint32_t ranks) {
  return read_host_order(lines, machine, ranks, Binding::spread);
}

}  // namespace

/// Its file looks like Slurm's.
constexpr Format flux_format{"flux",    &flux_launcher,   [](std::string_view /*line*/) { return false; },
                             read_flux, write_host_order, Format::Holds::hosts};

}  // namespace rankfit
