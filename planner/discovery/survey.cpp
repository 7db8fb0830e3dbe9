#include "planner/discovery/survey.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <map>
#include <sstream>

#include "core/parameter.hpp"
#include "core/process/capture.hpp"
#include "core/process/environment.hpp"
#include "core/process/subprocess.hpp"
#include "core/text.hpp"
#include "emitters/formats.hpp"
#include "emitters/launcher_queries.hpp"
#include "emitters/slurm_step.hpp"
#include "planner/run/plan_files.hpp"
#include "planner/store/stored_json.hpp"
#include "profiler/parts/node_kind.hpp"
#include "topology/allocation/allocation.hpp"
#include "topology/machine_description.hpp"
#include "topology/node/affinity.hpp"
#include "topology/node/hwloc_node.hpp"
#include "topology/node/node_json.hpp"

namespace rankfit {
namespace {

constexpr std::string_view report_mark = "rankfit-survey ";

constexpr std::chrono::seconds survey_patience(30);

/// What was printed under each name. A launcher may put labels before each line.
std::map<std::string, std::string> answers_to(const Launch& launch) {
  Command command{"env"};
  for (const Variable& setting : launch.environment) command.push_back(setting.name + "=" + setting.value);
  command.insert(command.end(), launch.command.begin(), launch.command.end());
  const TimeoutPause pause;
  const std::string output = output_of(command, survey_patience);
  std::map<std::string, std::string> texts;
  for (const std::string_view line : words(output, "\r\n")) {
    const std::size_t mark = line.find(report_mark);
    if (mark == std::string_view::npos) continue;
    const std::string_view rest = line.substr(mark + report_mark.size());
    texts[std::string(rest.substr(0, rest.find(' ')))] += rest.substr(rest.find(' ') + 1);
  }
  return texts;
}

void print_answer(const std::string& name_variable, const std::string& text) {
  // srun keeps lines of this length whole.
  constexpr std::size_t piece = 700;
  for (std::size_t at = 0; at < text.size(); at += piece)
    fmt::print("{}{} {}\n", report_mark, environment(name_variable), text.substr(at, piece));
}

/// Prefixes such as time are the job's own, but settings reach the launcher.
void drop_prefixes(LaunchLine& line) {
  const auto start = std::ranges::find(line.head, "env", file_name_of);
  line.head.erase(line.head.begin(), start == line.head.end() ? line.head.end() - 1 : start);
}

/// `names` are those under which the hosts answer.
std::vector<HostReport> gather_reports(const Launch& launch, const std::vector<std::string>& names,
                                       const std::vector<Host>& hosts) {
  std::map<std::string, std::string> texts = answers_to(launch);
  std::vector<HostReport> reports;
  for (std::size_t i = 0; i < hosts.size(); ++i) {
    const std::string source = "the report of " + hosts[i].name;
    if (!texts.contains(names[i]))
      throw InputError({source}, "it did not arrive", "install rankfit where all nodes see it");
    LineReader lines(source, texts[names[i]]);
    const JsonFile file(lines);
    reports.push_back({node_from_json(JsonEntry(file).at("node")), JsonEntry(file).at("address").text()});
    if (const std::string claimed = JsonEntry(file).at("claimed").text(); !claimed.empty())
      reports.back().claimed_cpus = parse_ranges(claimed, max_cpus_per_node, "CPU", {source});
  }
  return reports;
}

}  // namespace

std::vector<HostReport> survey_by_srun(const std::vector<Host>& hosts) {
  const std::vector<std::string> names = names_of(hosts);
  return gather_reports({step_on_each_node(names, {own_path(), "survey", slurm_node_variable}), {}}, names,
                        hosts);
}

std::vector<HostReport> survey_by_launcher(const std::vector<Host>& hosts, const StartingJob& job) {
  const Format& format = *own_format(job);
  LaunchLine line = format.launcher->own_line(job).value();
  const LaunchOptions launch_options = launch_options_of(job);
  drop_prefixes(line);
  line.sections.resize(1);
  line.remove_options({OptionRole::rank_count, OptionRole::output});
  line.sections.front().program = {own_path(), "survey", std::string(format.launcher->rank_variable)};
  Job survey = job;
  survey.launch = line.words();
  survey.ranks = static_cast<std::uint32_t>(hosts.size());

  MachineDescription one_core_each;
  one_core_each.hierarchy = {{1, survey.ranks}, {}};
  one_core_each.hosts = hosts;
  Placement placement;
  std::vector<std::string> names;
  for (Host& host : *one_core_each.hosts) {
    host.slots.reset();
    names.push_back(std::to_string(placement.emplace_back(placement.size()).value));
  }
  const Machine machine(parts_of(one_core_each));
  std::ostringstream text;
  format.launcher->write_survey(text, machine, placement);
  PlanFiles files;
  files.write({{files.local_path(), text.str()}});
  const Launch launch =
      format.launcher->start({survey, launch_options, machine, placement, files.local_path()});
  return gather_reports(launch, names, hosts);
}

std::vector<HostReport> survey_hosts(const std::vector<Host>& hosts, const StartingJob& job) {
  if (inside_slurm_job() && !environment("SLURM_JOB_ID").empty()) return survey_by_srun(hosts);
  const auto is_here = [](const Host& host) { return is_this_host(host.name); };
  if (hosts.size() == 1 && is_here(hosts.front())) {
    const Node node = node_of_this_host().restricted_to(own_cpus());
    return {{node, "", claimed_cpus(node.cpus())}};
  }
  const Format* format = own_format(job);
  if (format == nullptr || format->launcher->write_survey == nullptr)
    throw InputError({launcher_word(job)}, "it cannot ask the hosts for their cores", "use srun or mpirun");
  std::vector<HostReport> reports = survey_by_launcher(hosts, job);
  if (const auto here = std::ranges::find_if(hosts, is_here); here != hosts.end()) {
    Node& node = reports[static_cast<std::size_t>(here - hosts.begin())].node;
    node = node.restricted_to(own_cpus());
  }
  return reports;
}

std::vector<Process> survey_processes(const Launch& launch, const StartingJob& job) {
  const Launcher& launcher = *own_format(job)->launcher;
  Job survey = job;
  survey.launch = launch.command;
  LaunchLine line = launcher.own_line(survey).value();
  drop_prefixes(line);
  line.remove_options({OptionRole::output});
  for (Section& section : line.sections)
    section.program = {own_path(), "survey", name_of(Parameter::ranks), std::string(launcher.rank_variable)};
  std::map<std::string, std::string> texts = answers_to({line.words(), launch.environment});
  std::string lines;
  for (std::size_t rank = 0, count = texts.size(); rank < count; ++rank)
    lines += texts[std::to_string(rank)] + "\n";
  std::vector<Process> processes = parse_processes(lines);
  if (processes.empty() || processes.size() != texts.size())
    throw InputError({std::string(launcher.program)}, "not every rank has told where it runs",
                     "install rankfit where all nodes see it");
  return processes;
}

void print_process(const std::string& rank_variable) {
  Process process = Process::here();
  process.node_kind = parts::node_kind();
  print_answer(rank_variable, process.line());
}

void print_report(const std::string& name_variable) {
  // Without cgroups, only the mask that srun hands down tells which CPUs are the job's.
  const Node node = name_variable == slurm_node_variable ? node_of_this_host().restricted_to(own_cpus())
                                                         : node_of_this_host();
  if (node.cores.empty())
    throw InputError({this_host_name()}, "hwloc knows none of the job's CPUs",
                     fmt::format("describe the node with {}", Parameter::node));
  const std::string_view address = environment("SLURM_TOPOLOGY_ADDR");
  const std::string_view pattern = environment("SLURM_TOPOLOGY_ADDR_PATTERN");
  const std::string text = nlohmann::ordered_json{{"node", node_to_json(node)},
                                                  {"claimed", format_ranges(claimed_cpus(node.cpus()))},
                                                  {"address", pattern.find('.') == std::string_view::npos
                                                                  ? ""
                                                                  : fmt::format("{} {}", address, pattern)}}
                               .dump();
  print_answer(name_variable, text);
}

}  // namespace rankfit
