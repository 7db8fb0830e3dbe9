#include "planner/discovery/survey.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <map>
#include <sstream>

#include "core/process/environment.hpp"
#include "core/process/subprocess.hpp"
#include "core/text.hpp"
#include "emitters/formats.hpp"
#include "planner/plan_files.hpp"
#include "planner/store/stored_json.hpp"
#include "topology/allocation/host_list.hpp"
#include "topology/machine_description.hpp"
#include "topology/node/affinity.hpp"
#include "topology/node/hwloc_node.hpp"
#include "topology/node/node_json.hpp"

namespace rankfit {
namespace {

constexpr std::string_view report_mark = "rankfit-survey ";
constexpr const char* slurm_name_variable = "SLURMD_NODENAME";
constexpr std::chrono::seconds survey_patience(30);

/// `names` are those under which the hosts answer. A launcher may put labels before each line.
std::vector<HostReport> gather_reports(const Command& command, const std::vector<std::string>& names,
                                       const std::vector<Host>& hosts) {
  const TimeoutPause pause;
  const std::string output = output_of(command, survey_patience);
  std::map<std::string_view, std::string> texts;
  for (const std::string_view line : words(output, "\r\n")) {
    const std::size_t mark = line.find(report_mark);
    if (mark == std::string_view::npos) continue;
    const std::string_view rest = line.substr(mark + report_mark.size());
    texts[rest.substr(0, rest.find(' '))] += rest.substr(rest.find(' ') + 1);
  }
  std::vector<HostReport> reports;
  for (std::size_t i = 0; i < hosts.size(); ++i) {
    const std::string source = "the report of " + hosts[i].name;
    if (!texts.contains(names[i]))
      throw InputError({source}, "it did not arrive", "install rankfit where all nodes see it");
    LineReader lines(source, texts[names[i]]);
    const JsonFile file(lines);
    reports.push_back({node_from_json(JsonEntry(file).at("node")), JsonEntry(file).at("address").text()});
  }
  return reports;
}

}  // namespace

std::vector<HostReport> survey_by_srun(const std::vector<Host>& hosts) {
  Command command{"env"};
  for (const char* variable :
       {"SLURM_HOSTFILE", "SLURM_DISTRIBUTION", "SLURM_HINT", "SLURM_EXACT", "SLURM_CPUS_PER_TASK",
        "SRUN_CPUS_PER_TASK", "SLURM_TRES_PER_TASK", "SLURM_STDOUTMODE", "SRUN_OUTPUT"})
    command.insert(command.end(), {"-u", variable});
  const std::string count = std::to_string(hosts.size());
  const std::vector<std::string> names = names_of(hosts);
  // With the job's id, srun can never ask for nodes of its own.
  command.insert(
      command.end(),
      {"srun", fmt::format("--jobid={}", environment("SLURM_JOB_ID")), "--job-name=rankfit-survey",
       "--overlap", "--quiet", "--mpi=none", "--cpu-bind=none", "--export=ALL", "--ntasks-per-node=1", "-N",
       count, "-n", count, "-w", compress_host_list(names), own_path(), "survey", slurm_name_variable});
  return gather_reports(command, names, hosts);
}

std::vector<HostReport> survey_by_launcher(const std::vector<Host>& hosts, const Job& job) {
  const Format& format = *own_format(job);
  LaunchLine line = format.launcher->own_line(job).value();
  const LaunchOptions launch_options = format.launcher->launch_options(line, job);
  // Prefixes such as time are the job's own, but settings reach the launcher.
  if (file_name_of(line.head.front()) != "env") line.head.erase(line.head.begin(), line.head.end() - 1);
  line.sections.resize(1);
  line.remove_options(
      "n np c output output-filename outfile-pattern errfile-pattern outfile errfile xml xterm report-pid "
      "report-uri");
  line.sections.front().program = {own_path(), "survey", std::string(format.launcher->rank_variable)};
  Job survey = job;
  survey.launch = line.words();
  survey.ranks = static_cast<std::uint32_t>(hosts.size());

  MachineDescription one_core_each;
  one_core_each.hierarchy = {fmt::format("1:{}", hosts.size()), {}};
  one_core_each.hosts = hosts;
  Placement placement;
  std::vector<std::string> names;
  for (Host& host : *one_core_each.hosts) {
    host.slots.reset();
    names.push_back(std::to_string(placement.emplace_back(placement.size()).value));
  }
  const Machine machine(parts_of(one_core_each));
  std::ostringstream text;
  // Hydra's file would bind to a CPU that the job may not own; Intel's is the same without that.
  (&format == &mpich_format ? intel_format : format).write(text, machine, placement);
  PlanFiles files;
  files.write({{files.local_path(), text.str()}});
  const Launch launch =
      format.launcher->start({survey, launch_options, machine, placement, files.local_path()});
  Command command{"env"};
  for (const Variable& setting : launch.environment) command.push_back(setting.name + "=" + setting.value);
  command.insert(command.end(), launch.command.begin(), launch.command.end());
  return gather_reports(command, names, hosts);
}

void print_report(const std::string& name_variable) {
  // Without cgroups, only the mask that srun hands down tells which CPUs are the job's.
  const Node node = name_variable == slurm_name_variable ? node_of_this_host().restricted_to(own_cpus())
                                                         : node_of_this_host();
  if (node.cores.empty())
    throw InputError({this_host_name()}, "hwloc knows none of the job's CPUs",
                     "describe the node with --node");
  const std::string_view address = environment("SLURM_TOPOLOGY_ADDR");
  const std::string_view pattern = environment("SLURM_TOPOLOGY_ADDR_PATTERN");
  const std::string text = nlohmann::ordered_json{{"node", node_to_json(node)},
                                                  {"address", pattern.find('.') == std::string_view::npos
                                                                  ? ""
                                                                  : fmt::format("{} {}", address, pattern)}}
                               .dump();
  // srun keeps lines of this length whole.
  constexpr std::size_t piece = 700;
  for (std::size_t at = 0; at < text.size(); at += piece)
    fmt::print("{}{} {}\n", report_mark, environment(name_variable), text.substr(at, piece));
}

}  // namespace rankfit
