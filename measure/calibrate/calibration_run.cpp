#include "measure/calibrate/calibration_run.hpp"

#include <fmt/format.h>

#include <map>
#include <set>

#include "core/process/environment.hpp"
#include "core/text.hpp"
#include "measure/calibrate/link_probe.hpp"
#include "planner/discovery/machine_choice.hpp"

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

}  // namespace

CalibratedMachine calibrate_by_launch(Command launch, const Runtime* library, const MachineOptions& machine,
                                      const std::function<void(const std::string&)>& progress) {
  const std::string name =
      library != nullptr ? library->name : runtimes_for(launcher_library(launch)).back().name;
  launch.push_back(runtime_folder() / ("link-probe-" + name));
  const StartingJob job(launch);
  if (job.program.size() > 1 && find_program(job.program.front()))
    throw InputError({"the launch line"}, fmt::format("it has the program {}", quote(job.program.front())),
                     "leave it out; calibrate brings its own");
  if (!find_program(launch.front()))
    throw InputError({"the launch line"}, quote(launch.front()) + " is not a program", "check its name");
  MachineDescription description = choose_machine({machine}, {}, job);
  if (description.distance_matrix)
    throw InputError(description.distance_matrix->where, "a distance matrix has no links to measure",
                     "leave it out");

  LinkProbe probe(launch);
  std::vector<Host> hosts = measured_hosts(description.hosts.value(), probe.hosts());
  // The launcher had hosts that its line does not show, so this host was taken for the machine.
  if (hosts.size() > description.hosts->size()) description = choose_machine({machine});
  description.hosts = std::move(hosts);
  description.has_default_hosts = true;
  Calibration result = calibrate(probe, description, progress);
  return {std::move(description), std::move(result)};
}

}  // namespace rankfit
