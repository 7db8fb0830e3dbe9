#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <sstream>

#include "cli/input.hpp"
#include "cli/options/machine_flags.hpp"
#include "cli/progress.hpp"
#include "core/io/output_file.hpp"
#include "core/process/environment.hpp"
#include "core/text.hpp"
#include "launch/job_process.hpp"
#include "launch/profiling/runtimes.hpp"
#include "measure/calibrate/calibration.hpp"
#include "measure/calibrate/link_probe.hpp"
#include "planner/layout/threads.hpp"
#include "report/text/metrics_text.hpp"
#include "report/text/table.hpp"
#include "topology/allocation/host_list.hpp"
#include "topology/machine_file.hpp"

namespace rankfit {
namespace {

/// The hosts that have a rank, under the user's names for them where those match. A count of ranks for the
/// measurement says nothing of later jobs, so they get no slots.
std::vector<Host> measured_hosts(const std::vector<Host>& expected,
                                 const std::vector<std::string>& of_each_rank) {
  std::map<std::string, std::string> known;
  for (const Host& host : expected) known[host_key(host.name)] = host.name;
  std::set<std::string> seen;
  std::vector<Host> hosts;
  for (const std::string& name : of_each_rank) {
    const Where where{"the launch line"};
    require_host_name(name, where);
    if (seen.insert(host_key(name)).second)
      hosts.push_back({known.try_emplace(host_key(name), name).first->second, std::nullopt, where});
  }
  return hosts;
}

std::string calibration_text(const Calibration& result, const MachineDescription& description) {
  const Speeds& speeds = description.speeds;
  Table table{{"part", "bandwidth", "latency"}};
  for (const std::string& name : result.measured) {
    table.push_back({name, bandwidth_text(speeds.bandwidth(name))});
    if (speeds.latencies.contains(name)) table.back().push_back(duration_text(speeds.latency(name)));
  }
  std::ostringstream out;
  out << fmt::format("measured {} on {}\n", counted(result.pairs, "pair"),
                     counted(description.hosts->size(), "host"));
  write_aligned(out, table, 1);
  if (!description.origins.network.empty())
    out << labelled("network", "from " + printable(description.origins.network));
  if (description.network && description.network->source == inferred_network_source) {
    for (const Switch& one : description.network->switches) {
      if (!one.hosts.empty()) out << labelled(one.name, compress_host_list(one.hosts));
    }
  }
  for (const std::string& outlier : result.outliers) out << labelled("outlier", outlier);
  for (const std::string& note : result.notes) out << labelled("note", note);
  return out.str();
}

class CalibrateCommand final : public Subcommand {
  std::vector<Argument> arguments() override {
    std::vector<Argument> all = machine_.after(
        {{"-o,--output", "FILE", "The machine file; by default standard output", &output_},
         {"--mpi", "NAME",
          "The MPI library to measure with, such as openmpi4; by default the launcher's, else mpirun's",
          &mpi_}});
    all.push_back({"launcher", "WORD",
                   "After '--': a launch line without a program, as in 'srun --ntasks-per-node=4'", &launch_,
                   true});
    return all;
  }

  int run() override {
    check_output(output_, machine_.files());
    launch_ = with_env_for_settings(std::move(launch_));
    launch_.push_back(link_probe_for(launch_, mpi_));
    const Job job = starting_job(launch_, "");
    if (job.program.size() > 1 && find_program(job.program.front()))
      throw InputError({"the launch line"}, fmt::format("it has the program {}", quote(job.program.front())),
                       "leave it out; calibrate brings its own");
    if (!find_program(launch_.front()))
      throw InputError({"the launch line"}, quote(launch_.front()) + " is not a program", "check its name");
    MachineDescription description = machine_.description({}, job);
    if (description.distance_matrix)
      throw InputError(description.distance_matrix->where, "a distance matrix has no links to measure",
                       "leave it out");

    Calibration result;
    {
      Progress progress;
      LinkProbe probe(launch_);
      std::vector<Host> hosts = measured_hosts(description.hosts.value(), probe.hosts());
      // The launcher had hosts that its line does not show, so this host was taken for the machine.
      if (hosts.size() > description.hosts->size()) description = machine_.description({}, {});
      description.hosts = std::move(hosts);
      description.hosts_yield = true;
      result = calibrate(probe, description, [&](const std::string& stage) { progress.show(stage); });
    }
    fmt::print(stderr, "{}", calibration_text(result, description));
    if (result.measured.empty())
      throw InputError({"the launch line"}, "nothing could be measured",
                       "start ranks on two hosts, or on two cores");
    write_output(output_, [&](std::ostream& out) { write_machine_file(out, description); });
    return 0;
  }

  MachineOptions machine_;
  std::string output_;
  std::optional<std::string> mpi_;
  Command launch_;
};

}  // namespace

Subcommand& calibrate_command() {
  static CalibrateCommand command;
  return command;
}

}  // namespace rankfit
