#include "planner/history/loose_profiles.hpp"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <set>

#include "planner/evidence/flaws.hpp"
#include "planner/store/recordings.hpp"
#include "planner/store/traffic_cache.hpp"
#include "profiler/format/profile.hpp"

namespace rankfit {
namespace {

namespace fs = std::filesystem;

bool starts_like_profile(const fs::path& path) {
  std::string start(128, '\0');
  std::ifstream(path).read(start.data(), std::ssize(start));
  return is_profile_header(start) || path.string().ends_with(".profile.gz");
}

/// When anything that the job may read was last changed. Nothing if that cannot be told.
std::optional<fs::file_time_type> last_change(const Store& store, const JobInputs& job) {
  constexpr int most_files = 2000;
  auto last = fs::file_time_type::min();
  bool names_input = false;
  for (const auto& [place, state] : job.identity().inputs) {
    if (state.kind == FileState::Kind::absent) continue;
    if (place.anchor == InputPlace::Anchor::standard_input) return std::nullopt;
    last = std::max(last, fs::last_write_time(job.finder().path_of(place)));
    names_input = names_input || state.role == FileState::Role::data;
  }
  if (names_input) return last;
  int files = 0;
  for (fs::recursive_directory_iterator entry(job.folder()); entry != fs::end(entry); ++entry) {
    const auto is = [&](const fs::path& other) {
      std::error_code ignored;
      return fs::equivalent(*entry, other, ignored);
    };
    if (++files > most_files) return std::nullopt;
    if (is(store.folder())) entry.disable_recursion_pending();
    if (entry->is_regular_file() && !is("/proc/self/fd/2")) last = std::max(last, entry->last_write_time());
  }
  return last;
}

bool is_good_profile_of(const Store& store, const fs::path& path, const Identity& job) try {
  LineReader start(path);
  const ProfileHeader header = read_profile_header(start);
  if (header.ranks != job.ranks ||
      (!header.launch.empty() && std::ranges::count(header.launch, job.words.front()) == 0))
    return false;
  const Profile profile = read_profile_by(store, path);
  const Command words = program_words(RecordedJob(
      job.ranks, profile.launch.empty() ? profile.program : profile.launch, {}, profile.library()));
  return words == job.words &&
         !flaw_of_run(profile, profile.complete ? Outcome::completed : Outcome::stopped) &&
         !flaw_of_traffic(profile, signature_of(profile.traffic));
} catch (const InputError&) {
  return false;
}

}  // namespace

std::vector<std::string> loose_profiles(const fs::path& folder) {
  std::set<std::string> recorded;
  for (const Store& store : Store::all_in(folder)) {
    for (RecordingName& name : recordings_in(store)) recorded.insert(std::move(name.profile));
  }
  std::vector<std::string> names = names_in(folder);
  std::erase_if(names, [&](const std::string& name) {
    std::error_code ignored;
    return recorded.contains(name) || !fs::is_regular_file(folder / name, ignored) ||
           !starts_like_profile(folder / name);
  });
  return names;
}

std::optional<std::string> loose_profile_of(const Store& store, const JobInputs& job) try {
  // Once this line has been recorded, it may stand for several jobs, and nothing tells which the profile is
  // of.
  const auto has_this_line = [program = program_key_of(job.identity()),
                              line = line_key_of(job.identity())](const RecordingName& name) {
    return name.program_key == program && name.line_key == line;
  };
  if (std::ranges::any_of(recordings_in(store), has_this_line)) return std::nullopt;
  std::multimap<fs::file_time_type, std::string, std::greater<>> newest_first;
  for (std::string& name : loose_profiles(store.folder()))
    newest_first.emplace(fs::last_write_time(store.folder() / name), std::move(name));
  const auto changed = newest_first.empty() ? std::nullopt : last_change(store, job);
  for (const auto& [written, name] : newest_first) {
    if (!changed || written < *changed) break;
    if (is_good_profile_of(store, store.folder() / name, job.identity())) return name;
  }
  return std::nullopt;
} catch (const fs::filesystem_error&) {
  return std::nullopt;
}

}  // namespace rankfit
