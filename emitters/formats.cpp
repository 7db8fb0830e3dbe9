#include "emitters/formats.hpp"

#include <algorithm>
#include <array>

#include "core/process/environment.hpp"
#include "core/text.hpp"
#include "emitters/files/rankfile.hpp"
#include "emitters/known_formats.hpp"
#include "topology/allocation/allocation.hpp"

namespace rankfit {

std::span<const Format> formats() {
  static const std::array table{openmpi_format, slurm_format, mpich_format, intel_format,
                                cray_format,    flux_format,  plain_format, json_format};
  return table;
}

std::span<const Format> launcher_formats() {
  return {formats().begin(), std::ranges::find(formats(), nullptr, &Format::launcher)};
}

const Format& fallback_format() { return openmpi_format; }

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

const Format& fitting_format(const Job& job) {
  const Format* own = own_format(job);
  return own != nullptr ? *own : slurm_format;
}

const Format& default_format(const Job& job) {
  const Format* own = own_format(job);
  const bool is_in_flux = !environment("FLUX_URI").empty();
  if (own == &openmpi_format || (!inside_slurm_job() && !is_in_flux)) return openmpi_format;
  if (is_in_flux) return flux_format;
  return job.library.vendor == MpiLibrary::Vendor::cray ? cray_format : slurm_format;
}

Command fallback_launch_line(const Job& job) {
  Command line{"mpirun", "-n", std::to_string(job.ranks)};
  line.insert(line.end(), job.program.begin(), job.program.end());
  return line;
}

}  // namespace rankfit
