#include "profiler/format/input.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "core/matrix/matrix_file.hpp"
#include "core/matrix/monitoring_files.hpp"
#include "core/parameter.hpp"
#include "core/text.hpp"
#include "profiler/format/nccl/inspector.hpp"
#include "profiler/format/otf2/otf2_traffic.hpp"
#include "profiler/parts/parts.hpp"

namespace rankfit {

LineReader open_input(const std::string& path) {
  if (std::error_code ignored;
      std::filesystem::is_directory(path, ignored) && path.find(parts::folder_suffix) != std::string::npos)
    throw InputError({path}, "this is the folder of a job that has not left its profile",
                     "once the job has ended, run 'rankfit assemble' on it");
  return path == "-" ? LineReader::of_standard_input() : LineReader(path);
}

bool names_foreign_set(const std::string& path) {
  return otf2_anchor(path) || !monitoring_files(path).empty() || !inspector_files(path).empty();
}

std::optional<Profile> read_unless_profile(const std::string& path, const MatrixOptions& options,
                                           const std::function<void(LineReader&)>& read) {
  const auto of_matrix = [](MatrixFile file) {
    Profile profile;
    profile.traffic = std::move(file.traffic);
    profile.notes = std::move(file.notes);
    return profile;
  };
  const auto foreign = [&]() -> std::optional<Profile> {
    if (path != "-") {
      if (const auto anchor = otf2_anchor(path)) return read_otf2_trace(*anchor);
      if (const auto files = monitoring_files(path); !files.empty()) return of_matrix(read_monitoring(files));
      if (const auto files = inspector_files(path); !files.empty()) return read_inspector_dumps(files);
    }
    LineReader lines = open_input(path);
    if (is_inspector_dump(lines)) return read_inspector_dumps(lines);
    if (!is_profile_header(trim(lines.peek().value_or(""))))
      return of_matrix(read_matrix_file(lines, options));
    read(lines);
    return std::nullopt;
  };
  std::optional<Profile> profile = foreign();
  if (profile && options.ranks && profile->traffic.ranks != options.ranks)
    throw InputError({path}, "it has " + counted(profile->traffic.ranks, "rank"),
                     fmt::format("leave out {}, which is for edge lists", Parameter::ranks));
  return profile;
}

Profile read_input(const std::string& path, const MatrixOptions& options, const Selection& selection) {
  Profile profile;
  auto matrix = read_unless_profile(path, options,
                                    [&](LineReader& lines) { profile = read_profile(lines, selection); });
  if (!matrix) return profile;
  if (!selection.phases.is_default())
    throw InputError({path}, "a matrix has no phases", fmt::format("leave out {}", Parameter::phase));
  if (selection.kind.name != traffic_kinds().front().name)
    throw InputError({path}, "only a profile is read by kinds of traffic",
                     fmt::format("leave out {}", Parameter::traffic));
  return std::move(*matrix);
}

std::vector<std::string> gaps_in(const Profile& profile) {
  std::vector<std::string> notes;
  if (profile.missing_ranks > 0) {
    notes.push_back(fmt::format("the profile is partial: {} of {} ranks left no record",
                                profile.missing_ranks, profile.traffic.ranks));
  } else if (!profile.complete) {
    notes.emplace_back(profile.mpi_library.empty()
                           ? "the profile is partial: the process was killed"
                           : "the profile is partial: the job ended before MPI_Finalize");
  }
  if (const std::vector<double>& coverage = profile.snapshot_coverage; !coverage.empty()) {
    notes.push_back(fmt::format(
        "{} of {} ranks were killed, and their last snapshots hold as little as {:.0f}% of the run",
        coverage.size(), profile.traffic.ranks, std::floor(100 * std::ranges::min(coverage))));
  }
  for (const Unrecorded& what : profile.unrecorded) {
    notes.push_back("not recorded: " + printable(what.text));
    if (what.gap == parts::Gap::nccl_not_collected)
      notes.back() += fmt::format("; 'rankfit profile {} nccl' records it", Parameter::collect);
  }
  return notes;
}

std::vector<std::string> caveats(const Profile& profile, Phases phases) {
  std::vector<std::string> notes = gaps_in(profile);
  notes.insert(notes.end(), profile.notes.begin(), profile.notes.end());
  if (profile.phases_read.empty() && profile.phases_left_out.contains(std::string(parts::startup_phase)))
    notes.emplace_back(fmt::format("the run ended before the time of {} had passed", Parameter::skip));
  if (!profile.phases_left_out.empty()) {
    notes.push_back(printable(fmt::format("phases left out: {}", fmt::join(profile.phases_left_out, ", "))));
    if (phases == Phases::can_be_chosen) notes.back() += fmt::format("; {} chooses others", Parameter::phase);
  }
  return notes;
}

}  // namespace rankfit
