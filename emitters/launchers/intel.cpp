#include <fmt/ostream.h>

#include <ostream>

#include "core/text.hpp"
#include "emitters/files/host_order.hpp"
#include "emitters/launchers/hydra.hpp"
#include "topology/allocation/allocation.hpp"

namespace rankfit {
namespace {

constexpr const char* respect_variable = "I_MPI_JOB_RESPECT_PROCESS_PLACEMENT";

bool says_no(const std::string& value) { return is_among(lowercase(value), "0 no off disable false"); }

LaunchOptions intel_launch_options(const LaunchLine& line, const Job& job) {
  LaunchOptions launch_options = hydra_launch_options(line, job);
  if (!job.starts_now) return launch_options;
  if (const std::string count = line.variable("I_MPI_PERHOST");
      !count.empty() && !launch_options.ranks_per_host)
    launch_options.ranks_per_host = launch_options.count_in(count);
  // Inside a batch job, the batch system's counts win over -ppn.
  if (present_allocation() && !says_no(line.variable(respect_variable)) && launch_options.ranks)
    launch_options.ranks_per_host.reset();
  if (!launch_options.ranks && !launch_options.ranks_per_host)
    launch_options.note_obstacle("the number of ranks is not on the launch line");
  for (const char* variable :
       {"I_MPI_PIN_PROCESSOR_LIST", "I_MPI_PIN_PROCESSOR_EXCLUDE_LIST", "I_MPI_PIN_ORDER"}) {
    if (!hydra_variable(line, variable).empty()) launch_options.note_conflict(variable);
  }
  if (says_no(hydra_variable(line, "I_MPI_PIN")))
    launch_options.note_conflict("I_MPI_PIN=" + hydra_variable(line, "I_MPI_PIN"));
  const std::string domain = lowercase(hydra_variable(line, "I_MPI_PIN_DOMAIN"));
  const std::string_view size = split(domain, ':').front();
  if (parse_digits(size)) {
    launch_options.cpus_per_rank = launch_options.count_in(size);
  } else if (!size.empty() && !is_among(size, "omp auto core")) {
    launch_options.note_conflict("I_MPI_PIN_DOMAIN=" + domain);
  }
  return launch_options;
}

Launch intel_start(const LaunchRequest& plan) {
  LaunchLine line = bare_hydra_line(plan.job, Vendor::intel);
  std::vector<Option>& options = line.sections.front().options;
  options.insert(options.begin(), {"machinefile", {"-machinefile", plan.file}});
  std::vector<Variable> settings{{respect_variable, "0"}};
  if (plan.wrapper) settings.push_back({"I_MPI_PIN", "off"});
  plan.wrap(line, {"PMI_RANK"});
  return line.launch(settings);
}

constexpr Launcher intel_launcher{"mpiexec",
                                  "PMI_RANK",
                                  [](const Vendor& library) { return library.name != Vendor::open_mpi; },
                                  [](const Job& job) { return hydra_line(job, Vendor::intel); },
                                  intel_launch_options,
                                  [](const Job& /*job*/) {
                                    return DefaultPolicy{Distribution::wrap_by_cores, Binding::spread};
                                  },
                                  intel_start};

bool looks_like_intel(std::string_view line) {
  const auto fields = split(line, ':');
  return fields.size() == 2 && parse_digits(fields[1]) &&
         line.find_first_of(" \t{\"") == std::string_view::npos;
}

Placement read_intel(LineReader& lines, const Machine& machine, std::uint32_t ranks) {
  return read_host_order(lines, machine, ranks, Binding::spread);
}

void write_intel(std::ostream& out, const Machine& machine, const Placement& placement) {
  for (const HostRun& run : host_runs(machine, placement))
    fmt::print(out, "{}:{}\n", machine.hosts()[run.host].name, run.ranks);
}

}  // namespace

constexpr Format intel_format{"intel",    &intel_launcher, looks_like_intel,
                              read_intel, write_intel,     Format::Holds::hosts};

}  // namespace rankfit
