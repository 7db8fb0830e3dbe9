#pragma once

#include <iosfwd>
#include <span>
#include <string>
#include <string_view>

#include "core/io/line_reader.hpp"
#include "emitters/launcher.hpp"

namespace rankfit {

/// A file format for placements.
struct Format {
  std::string_view name;
  const Launcher* launcher;  // that takes this file, if any
  /// Whether a file whose first line, comments aside, is this one has this format.
  bool (*recognises)(std::string_view line);
  Placement (*read)(LineReader& lines, const Machine& machine, std::uint32_t ranks);
  PlacementWriter* write;

  enum class Holds {
    slots,
    cores,  ///< And so may use cores of a host that its slots leave out.
    hosts,  ///< The cores are in a table for 'rankfit bind', or else the launcher's own.
    order,  ///< Of the ranks on the slots that the launcher fills; each host keeps its count.
  };
  Holds holds = Holds::slots;
};

/// Those that a launcher takes come first.
std::span<const Format> formats();

std::span<const Format> launcher_formats();

/// Open MPI's, for where nothing speaks for another.
const Format& fallback_format();

/// Looks at the first line, and leaves it to be read.
const Format& detect_format(LineReader& lines);

/// The format of the launcher on the job's line, if it has one that is known.
const Format* own_format(const Job& job);

/// That one, or else one whose launcher can start any program.
const Format& fitting_format(const Job& job);

/// Open MPI's, unless this is a Slurm or Flux job and Open MPI's launcher did not start the profiled run.
const Format& default_format(const Job& job);

/// A line in the fallback format's launcher, for a job that has none.
Command fallback_launch_line(const Job& job);

}  // namespace rankfit
