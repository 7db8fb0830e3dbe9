#include "emitters/launcher_queries.hpp"

#include <algorithm>

#include "core/process/environment.hpp"
#include "core/text.hpp"
#include "emitters/formats.hpp"

namespace rankfit {
namespace {

/// The programs before the launcher, and before the ranks' own, may have a say too.
void read_prefixes(const LaunchLine& line, LaunchOptions& options) {
  constexpr std::string_view binders = "taskset numactl hwloc-bind likwid-pin mpibind omplace dplace";
  for (const std::string& word : line.head) {
    if (is_among(file_name_of(word), binders)) options.note_conflict(options.cpu_limit = word);
    if (file_name_of(word) == "salloc")
      options.note_obstacle("salloc has yet to choose the nodes; put it before 'rankfit run'");
  }
  for (const Section& section : line.sections) {
    const auto program = std::ranges::find_if(section.program, [](const std::string& word) {
      return word != "env" && word != "--" && word.find('=') == std::string::npos;
    });
    if (program != section.program.end() && is_among(file_name_of(*program), binders))
      options.note_conflict(options.binder = *program);
  }
}

}  // namespace

LaunchOptions launch_options_of(const RecordedJob& job) {
  const Format* format = own_format(job);
  if (format == nullptr) return {};
  const LaunchLine line = format->launcher->own_line(job).value();
  LaunchOptions options = format->launcher->recorded_options(line);
  read_prefixes(line, options);
  return options;
}

LaunchOptions launch_options_of(const StartingJob& job) {
  const Format* format = own_format(job);
  if (format == nullptr) return {};
  const LaunchLine line = format->launcher->own_line(job).value();
  LaunchOptions options = format->launcher->starting_options(line, job);
  read_prefixes(line, options);
  options.can_read_host_file();
  // Some launchers take the job's CPUs per task, and others leave them to the ranks unbound.
  options.threads = static_cast<std::uint32_t>(std::min<std::uint64_t>(
      max_cpus_per_node, parse_digits(line.variable("SLURM_CPUS_PER_TASK")).value_or(0)));
  return options;
}

Launch pass_to_ranks(const StartingJob& job, std::span<const Variable> variables) {
  const Format* format = own_format(job);
  if (format == nullptr || format->launcher->pass_variables == nullptr)
    return {job.launch, {variables.begin(), variables.end()}};
  return format->launcher->pass_variables(format->launcher->own_line(job).value(), job, variables);
}

const std::string& launcher_word(const Job& job) {
  return job.launch.at(find_launcher(job.launch, mpirun_names).value_or(0));
}

bool is_one_of_several_ranks() {
  return std::ranges::any_of(launcher_formats(), [](const Format& format) {
    return parse_digits(environment(std::string(format.launcher->size_variable))) > 1U;
  });
}

InstalledLaunchers installed_launchers() {
  InstalledLaunchers found{find_program("mpirun"), {}};
  if (!found.mpirun) found.mpirun = find_program("mpiexec");
  for (const char* name : {"srun", "flux"}) {
    if (const auto path = find_program(name)) found.others.push_back(*path);
  }
  return found;
}

}  // namespace rankfit
