#include "emitters/formats.hpp"

#include <algorithm>
#include <array>

#include "core/process/environment.hpp"
#include "core/text.hpp"
#include "emitters/files/rankfile.hpp"
#include "topology/allocation/allocation.hpp"

namespace rankfit {

void LaunchRequest::wrap(LaunchLine& line, BindTable table, std::span<const std::uint32_t> host_order) const {
  if (!wrapper || (!table.binds && !wraps_always && !devices.gpu && !devices.nic)) return;
  const std::vector<std::uint32_t> usual_order = machine.launch_order();
  fill_bind_table(table, machine, placement, host_order.empty() ? usual_order : host_order,
                  table.binds && launch_options.one_thread_per_core, devices);
  line.put_before_programs(wrapper(table));
}

std::span<const Format> formats() {
  static const std::array table{openmpi_format, slurm_format, mpich_format, intel_format,
                                cray_format,    flux_format,  plain_format, json_format};
  return table;
}

const Format& detect_format(LineReader& lines) {
  skip_rankfile_titles(lines);
  const auto line = lines.next_uncommented();
  if (!line) throw InputError({lines.path()}, "the file holds no placement", "give a line for each rank");
  lines.put_back();
  for (const Format& format : formats()) {
    if (format.recognises(*line)) return format;
  }
  lines.fail(quote(*line) + " does not start a placement",
             "give a file in one of the formats that 'rankfit map' writes");
}

const Format* own_format(const Job& job) {
  // Cray's library is started by srun too, but takes its order from a file of its own.
  for (const Format* format :
       {&cray_format, &flux_format, &openmpi_format, &mpich_format, &intel_format, &slurm_format}) {
    if (format->launcher->own_line(job)) return format;
  }
  return nullptr;
}

const Format& usual_format(const Job& job) {
  const Format* own = own_format(job);
  const bool is_in_flux = !environment("FLUX_URI").empty();
  if (own == &openmpi_format || (!inside_slurm_job() && !is_in_flux)) return openmpi_format;
  if (is_in_flux) return flux_format;
  return job.library().name == Vendor::cray ? cray_format : slurm_format;
}

LaunchOptions launch_options_of(const Job& job) {
  const Format* format = own_format(job);
  if (format == nullptr) return {};
  const LaunchLine line = format->launcher->own_line(job).value();
  LaunchOptions launch_options = format->launcher->launch_options(line, job);
  constexpr std::string_view binders = "taskset numactl hwloc-bind likwid-pin mpibind omplace dplace";
  for (const std::string& word : line.head) {
    if (is_among(file_name_of(word), binders)) launch_options.note_conflict(word);
    if (file_name_of(word) == "salloc")
      launch_options.note_obstacle("salloc has yet to choose the nodes; put it before 'rankfit run'");
  }
  for (const Section& section : line.sections) {
    const auto program = std::ranges::find_if(section.program, [](const std::string& word) {
      return word != "env" && word != "--" && word.find('=') == std::string::npos;
    });
    if (program != section.program.end() && is_among(file_name_of(*program), binders))
      launch_options.note_conflict(*program);
  }
  if (!job.starts_now) return launch_options;
  launch_options.can_read_host_file();
  // Some launchers take the job's CPUs per task, and others leave them to the ranks unbound.
  launch_options.threads = static_cast<std::uint32_t>(std::min<std::uint64_t>(
      max_cpus_per_node, parse_digits(line.variable("SLURM_CPUS_PER_TASK")).value_or(0)));
  return launch_options;
}

}  // namespace rankfit
