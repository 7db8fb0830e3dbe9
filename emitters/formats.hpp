#pragma once

#include <iosfwd>
#include <span>
#include <string>
#include <string_view>

#include "core/line_reader.hpp"
#include "emitters/launch_line.hpp"
#include "topology/machine.hpp"

namespace rankfit {

/// What is known of how the job was started. A bare matrix gives only the number of ranks.
struct Job {
  std::uint32_t ranks = 0;
  Command launch;           // the whole launch line
  Command program;          // rank 0's own command
  std::string mpi_library;  // as MPI_Get_library_version names it
};

/// What the profiled launch line itself says about placement.
struct Wishes {
  Command mapping_options;  // that move ranks away from the launcher's default
  std::uint32_t cores_per_rank = 1;
};

struct Launcher {
  std::string_view name;
  std::string_view program;
  std::string_view mpi_library;  // how the version of the only library that it can start begins
  Placement (*default_placement)(const Machine& machine, std::uint32_t ranks);
  /// The shell line that starts the job with the placement in `file`.
  std::string (*launch_line)(const Job& job, const Machine& machine, const std::string& file);
  /// Nothing if this launcher is not on the profiled line.
  std::optional<Wishes> (*wishes)(const Job& job, const Node& node);
};

/// A file format for placements.
struct Format {
  std::string_view name;
  const Launcher* launcher;  // that takes this file, if any
  bool names_any_core;       // and so may use cores of a host that its slots leave out
  /// Whether a file whose first line, comments aside, is this one has this format.
  bool (*recognises)(std::string_view line);
  Placement (*read)(LineReader& lines, const Machine& machine, std::uint32_t ranks);
  void (*write)(std::ostream& out, const Machine& machine, const Placement& placement);
  /// For a file that cannot hold a whole placement: the one that the launcher makes of it.
  Placement (*as_launched)(const Machine& machine, const Placement& placement) = nullptr;
};

extern const Format openmpi_format, slurm_format, plain_format, json_format;

std::span<const Format> formats();

/// Looks at the first line, and leaves it to be read.
const Format& detect_format(LineReader& lines);

/// Open MPI's outside a Slurm job. Inside one it is Slurm's, unless Open MPI's launcher started this job.
const Format& usual_format(const Job& job);

/// Of whichever launcher is on the profiled line.
std::optional<Wishes> wishes_of(const Job& job, const Node& node);

/// Where the launcher puts the ranks when it is told nothing.
Placement default_placement(const Launcher& launcher, const Machine& machine, std::uint32_t ranks);

}  // namespace rankfit
