#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/io/line_reader.hpp"
#include "core/mpi_library.hpp"
#include "core/rank_load.hpp"
#include "core/stretch.hpp"
#include "core/traffic.hpp"
#include "profiler/format/phase_selection.hpp"
#include "profiler/parts/gaps.hpp"

namespace rankfit {

/// A part of the recorded traffic.
struct TrafficKind {
  std::string_view name;
  bool sends = false;
  bool one_sided = false;
  bool collectives = false;
  bool has_mpi = true;  // or else only NCCL's
};

/// The first is all of it.
std::span<const TrafficKind> traffic_kinds();

/// How much of a profile to read.
enum class Extent {
  outline,      ///< The job and its gaps, as far as the first records tell them.
  all_but_mpi,  ///< All but the traffic of MPI, which takes longest.
  whole,
};

/// Which traffic to read.
struct Selection {
  TrafficKind kind = traffic_kinds().front();
  PhaseSelection phases{};
  bool splits_phases = false;
  bool wants_files = false;
  bool wants_events = false;
  bool wants_threads = false;
  Extent extent = Extent::whole;
};

/// A file as it was when a rank first opened it.
struct OpenedFile {
  std::string path;
  std::uint64_t size;
  std::int64_t modified_ns;
  bool is_output;
};

/// A file on the disk of a rank's own host.
struct LocalFile {
  Rank rank;
  std::string path;
  std::optional<std::uint64_t> digest;  // if it was there to be read; else the rank has left it behind
};

/// Something that the profile lacks.
struct Unrecorded {
  static Unrecorded of(parts::Gap gap) { return {name_of(gap), gap}; }

  std::string text;               // for the user
  std::optional<parts::Gap> gap;  // nothing if the text is none of this version's gaps

  auto operator<=>(const Unrecorded&) const = default;
};

/// What the mapper needs of a profile. The file is described in docs/profile-format.md.
struct Profile {
  MpiLibrary library() const { return MpiLibrary::from_version_text(mpi_library); }
  bool has_gap(parts::Gap gap) const { return unrecorded.contains(Unrecorded::of(gap)); }
  bool used_gpus() const {
    return std::ranges::any_of(loads, [](const RankLoad& load) { return !load.gpus.used.empty(); });
  }

  /// Of each rank, from either source.
  std::span<const RankLoad> times() const { return loads.empty() ? traced_times : loads; }

  bool complete = true;              // every rank reached MPI_Finalize
  bool was_mapped = false;           // so the ranks were not where the launch line puts them
  std::vector<std::string> launch;   // empty if the runtime was preloaded by hand
  std::vector<std::string> program;  // rank 0's command
  std::string mpi_library;
  std::vector<RankLoad> loads;  // by rank; a partial profile may lack some
  /// In their place for another tool's trace, which says nothing of the ranks' CPUs, threads and memory.
  std::vector<RankLoad> traced_times;
  std::map<std::uint64_t, std::string> node_xml;  // hwloc's, for each kind of node
  std::uint32_t busy_threads = 0;                 // the most in one rank, among the first ranks; 0 if unknown
  std::uint32_t missing_ranks = 0;
  std::vector<double> snapshot_coverage;  // of each rank that was killed: the share of the run that it saved
  std::set<Unrecorded> unrecorded;
  std::vector<OpenedFile> files;  // if they were wanted; rank by rank
  std::vector<LocalFile> local_files;
  std::vector<std::string> notes;  // on how a file of another program was read
  std::set<std::string> phases_read;
  std::set<std::string> phases_left_out;
  Traffic traffic;  // with the collectives expanded
  /// If the selection splits them and `traffic` is not that of the only one; those left out too.
  std::map<std::string, Traffic> traffic_of_phases;
  std::shared_ptr<const RunSample> sample;  // if the events were wanted, and all ranks share a stretch
};

/// The file name of rank 0's program, or of the script that it interprets.
std::string program_name(const Profile& profile);

bool is_profile_header(std::string_view line);

/// The first line of a profile.
struct ProfileHeader {
  std::uint32_t ranks;
  bool complete;
  std::vector<std::string> launch;  // as stored: a profile from rankfit 0.1.0 has the values of variables
  bool was_mapped;
  std::uint32_t recorded_ranks;
};

ProfileHeader read_profile_header(LineReader& lines);

Profile read_profile(LineReader& lines, const Selection& selection = {});

struct DetailVisitor;

/// In the same pass, gives the visitor all that a `Profile` leaves out.
Profile read_profile(LineReader& lines, const Selection& selection, const DetailVisitor& visitor);

}  // namespace rankfit
