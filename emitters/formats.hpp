#pragma once

#include <functional>
#include <iosfwd>
#include <span>
#include <string>
#include <string_view>

#include "core/io/line_reader.hpp"
#include "emitters/default_placement.hpp"
#include "emitters/files/bind_table.hpp"

namespace rankfit {

/// A placement that a job is to be started with.
struct LaunchRequest {
  const Job& job;
  const LaunchOptions& launch_options;
  const Machine& machine;
  const Placement& placement;
  std::string file;  // where the launcher will find it in its own format
  /// Keeps the table where the ranks can read it, and returns the words that go before their program. Without
  /// this, ranks that the launcher cannot be told to bind get the cores that it would give them.
  std::function<Command(const BindTable&)> wrapper{};
  DeviceChoice devices{};
  bool wraps_always = false;  // also where the launcher can bind each rank

  /// Puts the wrapper before the programs if it has anything to do. The hosts are in the launcher's order,
  /// unless another is given.
  void wrap(LaunchLine& line, BindTable table, std::span<const std::uint32_t> host_order = {}) const;
};

struct Launcher {
  std::string_view program;
  std::string_view rank_variable;
  bool (*can_start)(const Vendor& library);
  /// Nothing if this launcher is not on the job's line.
  std::optional<LaunchLine> (*own_line)(const Job& job);
  LaunchOptions (*launch_options)(const LaunchLine& line, const Job& job);
  DefaultPolicy (*policy)(const Job& job);
  /// The job's own line with the placement, or a new one. Throws InputError if it cannot be given.
  Launch (*start)(const LaunchRequest& plan);
  bool reads_file_on_nodes = false;
};

/// A file format for placements.
struct Format {
  std::string_view name;
  const Launcher* launcher;  // that takes this file, if any
  /// Whether a file whose first line, comments aside, is this one has this format.
  bool (*recognises)(std::string_view line);
  Placement (*read)(LineReader& lines, const Machine& machine, std::uint32_t ranks);
  void (*write)(std::ostream& out, const Machine& machine, const Placement& placement);

  enum class Holds {
    slots,
    cores,  ///< And so may use cores of a host that its slots leave out.
    hosts,  ///< The cores are in a table for 'rankfit bind', or else the launcher's own.
    order,  ///< Of the ranks on the slots that the launcher fills; each host keeps its count.
  };
  Holds holds = Holds::slots;
};

extern const Format openmpi_format, slurm_format, mpich_format, intel_format, cray_format, flux_format,
    plain_format, json_format;

/// Those that a launcher takes come first.
std::span<const Format> formats();

/// Looks at the first line, and leaves it to be read.
const Format& detect_format(LineReader& lines);

/// The format of the launcher on the job's line, if it has one that is known.
const Format* own_format(const Job& job);

/// Open MPI's, unless this is a Slurm or Flux job and Open MPI's launcher did not start the profiled run.
const Format& usual_format(const Job& job);

/// Of whichever launcher is on the job's line.
LaunchOptions launch_options_of(const Job& job);

}  // namespace rankfit
