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

Wishes intel_wishes(const LaunchLine& line, const Job& job) {
  Wishes wishes = hydra_wishes(line, job);
  if (!job.starts_now) return wishes;
  if (const std::string count = line.variable("I_MPI_PERHOST"); !count.empty() && !wishes.ranks_per_host)
    wishes.ranks_per_host = wishes.count_in(count);
  // Inside a batch job, the batch system's counts win over -ppn.
  if (present_allocation() && !says_no(line.variable(respect_variable)) && wishes.ranks)
    wishes.ranks_per_host.reset();
  if (!wishes.ranks && !wishes.ranks_per_host)
    wishes.note_obstacle("the number of ranks is not on the launch line");
  for (const char* variable :
       {"I_MPI_PIN_PROCESSOR_LIST", "I_MPI_PIN_PROCESSOR_EXCLUDE_LIST", "I_MPI_PIN_ORDER"}) {
    if (!hydra_variable(line, variable).empty()) wishes.note_conflict(variable);
  }
  if (says_no(hydra_variable(line, "I_MPI_PIN")))
    wishes.note_conflict("I_MPI_PIN=" + hydra_variable(line, "I_MPI_PIN"));
  const std::string domain = lowercase(hydra_variable(line, "I_MPI_PIN_DOMAIN"));
  const std::string_view size = split(domain, ':').front();
  if (parse_digits(size)) {
    wishes.cpus_per_rank = wishes.count_in(size);
  } else if (!size.empty() && !is_among(size, "omp auto core")) {
    wishes.note_conflict("I_MPI_PIN_DOMAIN=" + domain);
  }
  return wishes;
}

Launch intel_start(const Plan& plan) {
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
                                  intel_wishes,
                                  [](const Job& /*job*/) {
                                    return Habit{Dealing::turns_of_cores, Binding::spread};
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
