#include <fmt/ostream.h>

#include <ostream>
#include <sstream>

#include "core/text.hpp"
#include "emitters/files/host_order.hpp"
#include "emitters/known_formats.hpp"
#include "emitters/launchers/hydra/hydra.hpp"
#include "topology/allocation/allocation.hpp"

namespace rankfit {
namespace {

constexpr const char* respect_variable = "I_MPI_JOB_RESPECT_PROCESS_PLACEMENT";

bool says_no(const std::string& value) { return is_among(lowercase(value), "0 no off disable false"); }

LaunchOptions starting_intel_options(const LaunchLine& line, const StartingJob& /*job*/) {
  LaunchOptions launch_options = hydra_options(line);
  if (!launch_options.names_hosts()) launch_options.host_file = line.variable("I_MPI_HYDRA_HOST_FILE");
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

Launch intel_start(const LaunchRequest& request) {
  LaunchLine line = bare_hydra_line(request.job, MpiLibrary::Vendor::intel);
  std::vector<Option>& options = line.sections.front().options;
  options.insert(options.begin(), {"machinefile", {"-machinefile", request.file}});
  std::vector<Variable> settings{{respect_variable, "0"}};
  if (request.wrapper) settings.push_back({"I_MPI_PIN", "off"});
  request.wrap(line, {"PMI_RANK"});
  return line.launch(settings);
}

/// Its pinning goes by a rank's number on its host, and so stays.
Reordering intel_reorder(const ReorderRequest& request) {
  LaunchLine line = hydra_line(request.job, MpiLibrary::Vendor::intel).value();
  line.remove_options({OptionRole::placement});
  Section& first = line.sections.front();
  if (!first.has_option(OptionRole::rank_count))
    first.options.push_back({"n", {"-n", std::to_string(request.job.ranks)}});
  first.options.insert(first.options.begin(), {"machinefile", {"-machinefile", request.file}});
  std::ostringstream text;
  write_hydra_hosts(text, request.machine, request.placement);
  return {line.launch({{respect_variable, "0"}}), text.str()};
}

/// A compact domain is the default, and version 2021.17 ignores a size that names it.
Launch intel_in_blocks(const Job& job, const RankBlocks& blocks) {
  LaunchLine line = hydra_line_for(job, blocks);
  std::erase_if(line.sections.front().options, [](const Option& option) {
    return is_among(option.name, "genv env") && option.words.size() > 1 &&
           option.words[1].starts_with("I_MPI_PIN");
  });
  const std::size_t per_unit = blocks.counts_hardware_threads ? 1 : blocks.node.cores.front().cpus.size();
  Command unset = line.variables_from("I_MPI_PIN");
  std::erase_if(unset,
                [](const std::string& name) { return is_among(name, "I_MPI_PIN_DOMAIN I_MPI_PIN_ORDER"); });
  return line.launch({{"I_MPI_PIN_DOMAIN", std::to_string(blocks.width * per_unit)},
                      {"I_MPI_PIN_ORDER", "compact"},
                      {respect_variable, "0"}},
                     unset);
}

constexpr Launcher intel_launcher{
    .program = "mpiexec",
    .rank_variable = "PMI_RANK",
    .size_variable = "MPI_LOCALNRANKS",
    .can_start = [](const MpiLibrary& library) { return library.vendor != MpiLibrary::Vendor::open_mpi; },
    .own_line = [](const Job& job) { return hydra_line(job, MpiLibrary::Vendor::intel); },
    .recorded_options = hydra_options,
    .starting_options = starting_intel_options,
    .policy =
        [](const Job& /*job*/) {
          return DefaultPolicy{Distribution::wrap_by_cores, Binding::spread};
        },
    .start = intel_start,
    .reorderer = {"a machine file", Reorderer::Slots::rehearsed, intel_reorder},
    .start_in_blocks = intel_in_blocks,
    .options_for_cores =
        [](std::uint32_t cores, const Node& node) {
          return "-genv I_MPI_PIN_DOMAIN " + std::to_string(cores * node.cores.front().cpus.size());
        },
    .pass_variables = pass_through_hydra,
    .write_survey = write_hydra_hosts,
};

bool looks_like_intel(std::string_view line) {
  line = without_hydra_access(line);
  const auto fields = split(line, ':');
  return fields.size() == 2 && parse_digits(fields[1]) &&
         line.find_first_of(" \t{\"") == std::string_view::npos;
}

Placement read_intel(LineReader& lines, const Machine& machine, std::uint32_t ranks) {
  return read_host_order(lines, machine, ranks, Binding::spread);
}

}  // namespace

constexpr Format intel_format{"intel",    &intel_launcher,   looks_like_intel,
                              read_intel, write_hydra_hosts, Format::Holds::hosts};

}  // namespace rankfit
