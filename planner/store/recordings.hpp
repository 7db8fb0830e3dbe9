#pragma once

#include <span>

#include "planner/evidence/measured_runs.hpp"
#include "planner/evidence/traffic_signature.hpp"
#include "planner/identity/identity.hpp"
#include "planner/store/store.hpp"

namespace rankfit {

/// The name of a recording's folder. It says enough to choose the few that are worth reading.
struct RecordingName {
  std::string id;  // of the run that made it
  std::string program_key;
  std::string line_key;
  std::string folder_key;
  std::uint64_t bytes = 0;  // of the profile, if the store may remove that
  std::string profile;      // its file name

  std::string text() const;
  static std::optional<RecordingName> parse(const std::string& text);

  bool owns_profile() const { return bytes > 0; }
};

/// The same for all jobs of one compiled program or interpreter.
std::string program_key_of(const Identity& identity);
std::string line_key_of(const Identity& identity);
std::string folder_key_of(const std::string& working_folder);

/// With so many of a recording's surprises, its job runs as typed until its traffic has settled.
inline constexpr std::uint32_t surprises_to_pause = 2;

/// A profile, and the job that it is of.
struct Recording {
  RecordingName name;
  Identity identity;
  TrafficSignature traffic;
  std::uint32_t profile_checksum = 0;
  std::string flaw{};           // why nothing can be mapped by it, if that is so
  std::uint32_t surprises = 0;  // how often the traffic has changed while the job seemed the same
  bool was_crowded = false;     // so its runs tell how to mend the binding, even if it has a flaw
};

/// Oldest first.
std::vector<RecordingName> recordings_in(const Store& store);

std::optional<Recording> read_recording(const Store& store, const RecordingName& name);

/// Whether its profile is still there, as it was.
bool is_intact(const Store& store, const Recording& recording);

/// Moves the profile into the store, under `stem` and the first number that is free, and makes room for it.
void add_recording(const Store& store, Recording& recording, const std::filesystem::path& profile,
                   const std::string& stem);

/// For a profile that was in the folder before, and is never removed.
void adopt_recording(const Store& store, Recording& recording, const std::string& profile_name);

/// A profile that the user has put in the place of its own stays.
void remove_recording(const Store& store, const RecordingName& name);

/// The latest of these recordings' runs, oldest first.
std::vector<MeasuredRun> runs_of(const Store& store, std::span<const RecordingName> names);
void add_run(const Store& store, const RecordingName& name, const MeasuredRun& run);

}  // namespace rankfit
