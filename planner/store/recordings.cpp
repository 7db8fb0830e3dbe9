#include "planner/store/recordings.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "core/digest.hpp"
#include "core/text.hpp"
#include "planner/store/schema.hpp"
#include "profiler/format/profile.hpp"

namespace rankfit {

namespace {

namespace fs = std::filesystem;

constexpr std::size_t most_recordings = 1000;
constexpr std::size_t kept_runs = 16;  // of each kind
constexpr const char* job_file = "job.json";

std::optional<std::uint32_t> checksum_of_file(const fs::path& path) {
  if (std::error_code ignored; !fs::is_regular_file(path, ignored)) return std::nullopt;
  std::ifstream file(path);
  std::string buffer(std::size_t{1} << 18, '\0');
  std::uint32_t checksum = 0;
  while (file.read(buffer.data(), std::ssize(buffer)) || file.gcount() > 0)
    checksum = checksum_of({buffer.data(), static_cast<std::size_t>(file.gcount())}, checksum);
  return file.eof() ? std::optional(checksum) : std::nullopt;
}

bool is_readable_profile(const fs::path& path) try {
  LineReader lines(path);
  read_profile(lines);
  return true;
} catch (const InputError&) {
  return false;
}

/// A link, unlike a rename, never replaces a file.
std::string move_to_free_name(const fs::path& profile, const fs::path& folder, const std::string& stem,
                              const std::string& id) {
  constexpr int most_tries = 100;
  const fs::path draft = folder / ("." + id);
  fs::permissions(profile, fs::perms::owner_read | fs::perms::owner_write);
  fs::rename(profile, draft);
  for (int number = 1; number <= most_tries; ++number) {
    std::string name = stem + (number == 1 ? "" : fmt::format(".{}", number)) + ".profile";
    if (::link(draft.c_str(), (folder / name).c_str()) == 0) return ::unlink(draft.c_str()), name;
    if (errno != EEXIST) break;
  }
  std::string name = fmt::format("{}.{}.profile", stem, id);
  fs::rename(draft, folder / name);
  return name;
}

void write_recording(const Store& store, const Recording& recording) {
  const fs::path folder = store.jobs() / recording.name.text();
  store.prepare(store.jobs());
  store.prepare(folder);
  write_stored(folder / job_file, "job", recording);
}

/// Those that have gone unused for longest give way, and enough of them that this is seldom needed.
void make_room(const Store& store, const RecordingName& kept) {
  const std::uint64_t most_bytes = most_store_bytes();
  const std::vector<RecordingName> names = recordings_in(store);
  std::size_t count = names.size();
  std::uint64_t bytes = 0;
  for (const RecordingName& name : names) bytes += name.bytes;
  if (count <= most_recordings && bytes <= most_bytes) return;
  std::multimap<double, const RecordingName*, std::greater<>> by_age;
  for (const RecordingName& name : names) by_age.emplace(seconds_unused(store.jobs() / name.text()), &name);
  for (const auto& [age, name] : by_age) {
    if (count <= most_recordings / 10 * 9 && bytes <= most_bytes / 10 * 9) return;
    if (name->id == kept.id) continue;
    remove_recording(store, *name);
    --count;
    bytes -= name->bytes;
  }
}

}  // namespace

std::string RecordingName::text() const {
  return fmt::format("{}.{}.{}.{}.{}.{}", id, program_key, line_key, folder_key, bytes, profile);
}

std::optional<RecordingName> RecordingName::parse(const std::string& text) {
  constexpr std::size_t keys = 5;
  const std::vector<std::string_view> fields = split(text, '.');
  if (fields.size() <= keys || !parse_digits(fields[keys - 1])) return std::nullopt;
  return RecordingName{
      std::string(fields[0]),   std::string(fields[1]),
      std::string(fields[2]),   std::string(fields[3]),
      *parse_digits(fields[4]), text.substr(fields[4].data() + fields[4].size() + 1 - text.data())};
}

std::string program_key_of(const Identity& identity) {
  const auto program = identity.inputs.find({InputPlace::Anchor::word, 0});
  // The variants of a script are compared line by line.
  return fmt::format("{:08x}", program == identity.inputs.end() ? checksum_of(identity.words.front())
                               : program->second.role == FileState::Role::program ? program->second.checksum
                                                                                  : 0);
}

std::string line_key_of(const Identity& identity) {
  std::uint32_t checksum = identity.ranks;
  for (std::size_t i = 1; i < identity.words.size(); ++i)
    checksum = checksum_of(identity.words[i] + '\n', checksum);
  return fmt::format("{:08x}", checksum);
}

std::string folder_key_of(const std::string& working_folder) {
  return fmt::format("{:08x}", checksum_of(working_folder));
}

std::vector<RecordingName> recordings_in(const Store& store) {
  std::vector<RecordingName> names;
  for (const std::string& text : names_in(store.jobs())) {
    if (std::optional<RecordingName> name = RecordingName::parse(text)) names.push_back(std::move(*name));
  }
  return names;
}

std::optional<Recording> read_recording(const Store& store, const RecordingName& name) {
  auto recording = read_stored_as<Recording>(store.jobs() / name.text() / job_file, "job");
  if (!recording || !recording->identity.is_consistent()) return std::nullopt;
  recording->name = name;
  return recording;
}

bool is_intact(const Store& store, const Recording& recording) {
  return checksum_of_file(store.folder() / recording.name.profile) == recording.profile_checksum;
}

void add_recording(const Store& store, Recording& recording, const fs::path& profile,
                   const std::string& stem) {
  store.prepare(store.jobs());
  recording.profile_checksum = checksum_of_file(profile).value_or(0);
  recording.name.bytes = fs::file_size(profile);
  recording.name.profile = move_to_free_name(profile, store.folder(), stem, recording.name.id);
  try {
    write_recording(store, recording);
  } catch (const InputError&) {
    fs::remove(store.folder() / recording.name.profile);  // or it would pass for one of the user's
    throw;
  }
  make_room(store, recording.name);
}

void adopt_recording(const Store& store, Recording& recording, const std::string& profile_name) {
  recording.profile_checksum = checksum_of_file(store.folder() / profile_name).value_or(0);
  recording.name.profile = profile_name;
  write_recording(store, recording);
  make_room(store, recording.name);
}

void remove_recording(const Store& store, const RecordingName& name) {
  const fs::path profile = store.folder() / name.profile;
  const std::optional<Recording> recording = read_recording(store, name);
  std::error_code error;
  // Of several jobs that do this at once, only one may free the profile's name: another profile may take it.
  if (!fs::remove(store.jobs() / name.text() / job_file, error) && recording) return;
  if (name.owns_profile() && fs::is_regular_file(profile, error) &&
      ((recording && is_intact(store, *recording)) || !is_readable_profile(profile))) {
    fs::remove(fs::path(profile) += ".trial", error);
    fs::remove(profile, error);
  }
  fs::remove_all(store.jobs() / name.text(), error);
}

std::vector<MeasuredRun> runs_of(const Store& store, std::span<const RecordingName> names) {
  std::vector<MeasuredRun> runs;
  for (const RecordingName& name : names) {
    const fs::path folder = store.jobs() / name.text();
    for (const std::string& file : names_in(folder)) {
      if (auto run = file == job_file ? std::nullopt : read_stored_as<MeasuredRun>(folder / file, "times"))
        runs.push_back(std::move(*run));
    }
  }
  std::ranges::sort(runs, {}, &MeasuredRun::id);
  return runs;
}

void add_run(const Store& store, const RecordingName& name, const MeasuredRun& run) {
  const fs::path folder = store.jobs() / name.text();
  if (std::error_code ignored; !fs::is_directory(folder, ignored)) return;  // another job has replaced it
  const std::string ending = run.has_failed ? ".failed.json"
                                            : fmt::format(".{}{}.json", run.was_mapped ? "mapped" : "typed",
                                                          run.was_mended ? "-mended" : "");
  write_stored(folder / (run.id + ending), "times", run);
  std::vector<std::string> files;
  std::string witness;  // the last of these before a failure shows that the job can succeed
  for (const std::string& file : names_in(folder)) {
    if (file.ends_with(ending)) files.push_back(file);
    if (file.ends_with(".failed.json") && !run.has_failed && !files.empty()) witness = files.back();
  }
  for (std::size_t i = 0; i + kept_runs < files.size(); ++i) {
    if (files[i] != witness) ::unlink((folder / files[i]).c_str());
  }
}

}  // namespace rankfit
