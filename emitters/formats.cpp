#include "emitters/formats.hpp"

#include <array>

#include "core/text.hpp"
#include "topology/allocation.hpp"

namespace rankfit {

std::span<const Format> formats() {
  static const std::array table{openmpi_format, slurm_format, plain_format, json_format};
  return table;
}

const Format& detect_format(LineReader& lines) {
  const auto line = lines.next_uncommented();
  if (!line) throw InputError({lines.path()}, "the file holds no placement", "give a line for each rank");
  lines.put_back();
  for (const Format& format : formats()) {
    if (format.recognises(*line)) return format;
  }
  lines.fail(quote(*line) + " does not start a placement",
             "give an Open MPI rankfile, a Slurm host file, a slot number a line, or rankfit's JSON");
}

const Format& usual_format(const Job& job) {
  if (!inside_slurm_job()) return openmpi_format;
  return find_launcher(job.launch, "mpirun mpiexec") && job.mpi_library.starts_with("Open MPI")
             ? openmpi_format
             : slurm_format;
}

std::optional<Wishes> wishes_of(const Job& job, const Node& node) {
  for (const Format& format : formats()) {
    if (format.launcher == nullptr) continue;
    if (auto wishes = format.launcher->wishes(job, node)) return wishes;
  }
  return std::nullopt;
}

Placement default_placement(const Launcher& launcher, const Machine& machine, std::uint32_t ranks) {
  if (!machine.parts().fills_in_slot_order) return launcher.default_placement(machine, ranks);
  Placement placement;
  for (std::uint32_t rank = 0; rank < ranks; ++rank) placement.emplace_back(rank);
  return placement;
}

}  // namespace rankfit
