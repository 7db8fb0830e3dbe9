#include "launch/health.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <sstream>

#include "core/parameter.hpp"
#include "core/process/capture.hpp"
#include "core/process/environment.hpp"
#include "core/process/linked_libraries.hpp"
#include "core/text.hpp"
#include "emitters/launcher_queries.hpp"
#include "launch/profiling/runtimes.hpp"
#include "launch/run.hpp"
#include "planner/discovery/machine_choice.hpp"
#include "planner/run/job_reader.hpp"
#include "planner/run/launch_plan.hpp"
#include "planner/store/store.hpp"
#include "topology/node/hwloc_node.hpp"

namespace rankfit {
namespace {

constexpr const char* rebuild = "load that MPI's module, and build rankfit again with its mpicc on the PATH";

std::string ask_the_probe(const std::string& question, const std::string& list) {
  const std::string answer = cached_output_of({runtime_folder() / "rankfit-probe", question, list});
  return answer.substr(0, answer.find('\0'));
}

HealthCheck check_runtime(const MpiLibrary& library, const std::string& topic, const std::string& finding) {
  try {
    const std::filesystem::path runtime = runtimes_for(library).front().path;
    if (lacks_a_library(runtime))
      return {HealthCheck::problem, topic,
              fmt::format("{}, but {} cannot be loaded", finding, runtime.string()),
              "run ldd on it, and build rankfit on a system like this one"};
    return {HealthCheck::fine, topic,
            fmt::format("{}; {} profiles it", finding, runtime.filename().string())};
  } catch (const InputError&) {
    return {HealthCheck::problem, topic, finding + ", for which there is no runtime library", rebuild};
  }
}

}  // namespace

std::vector<HealthCheck> check_launchers() {
  std::vector<HealthCheck> found;
  const auto [mpirun, others] = installed_launchers();
  if (const MpiLibrary library = mpirun ? library_of_mpirun(*mpirun) : MpiLibrary();
      library.abi != MpiLibrary::Abi::unknown) {
    found.push_back(check_runtime(library, "MPI library", library.abi_text()));
    found.push_back({HealthCheck::fine, "launcher", printable(*mpirun)});
  } else {
    found.push_back({HealthCheck::note, "MPI library",
                     fmt::format("no launcher shows which is loaded; there are runtimes for {}",
                                 fmt::join(runtime_names(), ", ")),
                     "name your program, as in 'rankfit doctor ./app'"});
    if (mpirun)
      found.push_back({HealthCheck::problem, "launcher",
                       printable(*mpirun) + " is not that of Open MPI, MPICH or Intel MPI, or does not start",
                       "try it with --version; 'rankfit run' would start its jobs as typed"});
  }
  for (const std::string& path : others) found.push_back({HealthCheck::fine, "launcher", printable(path)});
  if (found.size() == 1)
    found.push_back({HealthCheck::problem, "launcher",
                     "there is no mpirun, mpiexec, srun or flux on the PATH", "load your MPI's module"});
  return found;
}

HealthCheck check_program(const std::string& program) {
  const std::string name = printable(program);
  if (!find_program(program))
    return {HealthCheck::problem, "program", name + " is no program here", "give its path, such as ./app"};
  std::optional<MpiLibrary> library;
  try {
    library = library_of_program({program});
  } catch (const InputError& error) {
    return {HealthCheck::problem, "program", error.what()};
  }
  if (!library)
    return {HealthCheck::note, "program", name + " does not link MPI dynamically",
            "a script, or a program that loads MPI later, can be profiled; one with a static MPI must be "
            "linked anew"};
  if (lacks_a_library(find_program(program).value()))
    return {HealthCheck::problem, "program", name + " lacks a library",
            "run ldd on it, and load the modules that it was built with"};
  const std::string finding = fmt::format("{} links {}", name, library->abi_text());
  if (const MpiLibrary loaded = launcher_library({});
      loaded.abi != MpiLibrary::Abi::unknown && loaded.abi != library->abi &&
      !(library->abi == MpiLibrary::Abi::standard && loaded.may_offer_standard_abi()))
    return {HealthCheck::problem, "program",
            fmt::format("{}, but mpirun is that of {}", finding, loaded.abi_text()),
            "load the MPI module that it was built with, or start it with that MPI's own launcher"};
  return check_runtime(*library, "program", finding);
}

HealthCheck check_node() {
  for (const char* variable : {"HWLOC_XMLFILE", "HWLOC_SYNTHETIC", "HWLOC_FSROOT"}) {
    if (!environment(variable).empty())
      return {HealthCheck::note, "hwloc",
              fmt::format("{} is set, so hwloc may show another node than this", variable),
              "unset it, unless your site sets it"};
  }
  if (ask_the_probe("node", "").empty())
    return {HealthCheck::problem, "hwloc",
            "rankfit-probe cannot describe this host, so profiles would lack their nodes' shape",
            fmt::format("run ldd on {}, and try lstopo", (runtime_folder() / "rankfit-probe").string())};
  const Node node = node_of_this_host();
  return {HealthCheck::fine, "hwloc",
          fmt::format("this host has {} and {}", counted(node.core_count(), "core"),
                      counted(node.cpu_count(), "hardware thread"))};
}

std::vector<HealthCheck> check_machine(const MachineOptions& options) {
  const MachineDescription description = choose_machine({options});
  const Machine machine(parts_of(description));
  const Origins& origins = machine.parts().origins;
  std::vector<HealthCheck> found;
  if (description.is_abstract())
    return {{HealthCheck::fine, "machine", "described with " + counted(machine.slots(), "slot")}};
  found.push_back(
      {HealthCheck::fine, "hosts",
       printable(fmt::format("{}, from {}", counted(machine.hosts().size(), "host"), origins.hosts))});
  if (origins.is_this_host_alone) {
    found.back().level = HealthCheck::note;
    found.back().remedy = "run 'rankfit doctor' in a batch job too, to see what a job would get";
  }
  for (const std::string& note : origins.notes)
    found.push_back({HealthCheck::note, "machine", printable(note)});
  found.push_back(
      origins.network.empty()
          ? HealthCheck{HealthCheck::note, "network",
                        "none is described, so all hosts count as equally far apart",
                        fmt::format(
                            "give {}, or have staff set a machine file; 'rankfit calibrate' can measure one",
                            Parameter::network)}
          : HealthCheck{HealthCheck::fine, "network", printable("from " + origins.network)});
  found.push_back(description.speeds.bandwidths.empty()
                      ? HealthCheck{HealthCheck::note, "speeds",
                                    "the links' speeds are not known, so predictions are rough",
                                    fmt::format("in a job, run 'rankfit calibrate {} machine.json -- srun', "
                                                "and set RANKFIT_MACHINE to that file",
                                                Parameter::output)}
                      : HealthCheck{HealthCheck::fine, "speeds", "given or measured"});
  return found;
}

HealthCheck check_launch_line(const Command& launch, MachineOptions machine) try {
  machine.may_reach_hosts = false;
  // Any traffic will do, and a line that does not tell its ranks is taken to have some.
  RunOptions options{.launch = launch, .plan = {std::move(machine)}};
  const std::uint32_t ranks = JobReader(options).job().ranks;
  if (ranks == 1)
    return {HealthCheck::note, "launch line",
            "has one rank, and so no order; a broken binding would still be mended"};
  options.input.grid = {GridAxis{ranks == 0 ? 2 : ranks}};
  JobReader reader(options);
  std::optional<Store> store;
  if (check_store().level == HealthCheck::fine) store = Store::of_user();
  const Route route = reader.route(reader.read(std::nullopt), store, check_renumbering_preload);
  if (!route.layout)
    return {HealthCheck::fine, "launch line",
            "would start as typed, and be mapped by renumbering inside MPI if the ranks find that safe as "
            "they start"};
  plan_launch(*route.layout, route.layout->baseline.placement, options, PlanFiles());
  return {HealthCheck::fine, "launch line",
          fmt::format("would be mapped {}{}", way_of(*route.layout),
                      route.doubt ? ", as " + printable(route.doubt->reason) : "")};
} catch (const std::runtime_error& error) {
  return {HealthCheck::problem, "launch line", fmt::format("would run as typed: {}", error.what())};
}

HealthCheck check_store() try {
  const std::filesystem::path folder = Store::of_user().folder();
  std::filesystem::path nearest = std::filesystem::absolute(folder);
  for (std::error_code ignored; !std::filesystem::exists(nearest, ignored) && nearest.has_relative_path();)
    nearest = nearest.parent_path();
  if (::access((nearest / "").c_str(), W_OK | X_OK) == 0)
    return {HealthCheck::fine, "store", printable(folder.string())};
  return {HealthCheck::note, "store",
          printable(folder.string()) + " cannot be written, so 'rankfit run' needs a folder",
          "set RANKFIT_STORE to a folder that all nodes can write to"};
} catch (const InputError& error) {
  return {HealthCheck::note, "store", error.what()};
}

HealthCheck check_counters() {
  const std::string optional = "; mapping works without them";
  std::string answer = ask_the_probe("counters", "PAPI_TOT_CYC");
  answer = answer.empty() ? "!rankfit-probe does not answer" : answer.substr(0, answer.find('\n'));
  if (answer.starts_with('!'))
    return {HealthCheck::note, "counters", printable("cycles cannot be counted: " + answer.substr(1)),
            "try a compute node, with a rankfit whose PAPI and libpfm know its processor" + optional};
  perf_event_attr event{};
  event.size = sizeof event;
  event.exclude_kernel = event.exclude_hv = 1;
  long long factor = 0;
  std::istringstream(answer) >> factor >> event.type >> event.config;
  if (const auto descriptor = static_cast<int>(::syscall(SYS_perf_event_open, &event, 0, -1, -1, 0));
      descriptor >= 0) {
    ::close(descriptor);
    return {HealthCheck::fine, "counters", "cycles can be counted"};
  }
  if (errno == EACCES || errno == EPERM)
    return {HealthCheck::note, "counters", "the kernel does not permit them",
            "ask staff for kernel.perf_event_paranoid=2" + optional};
  return {HealthCheck::note, "counters", "this host has none, as is usual in a virtual machine",
          "try a compute node" + optional};
}

}  // namespace rankfit
