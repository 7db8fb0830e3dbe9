#include "planner/store/pending_run.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "core/digest.hpp"
#include "core/error.hpp"
#include "core/process/environment.hpp"
#include "planner/store/schema.hpp"

namespace rankfit {
namespace {

namespace fs = std::filesystem;

constexpr std::chrono::seconds between_signs(60);
constexpr double longest_silence = 900;
constexpr double longest_conclusion = 120;
constexpr double shortest_quiet = 3;
constexpr const char* note_file = "note.json";
constexpr const char* stop_ending = ".stopped";

std::string host_ending() { return fmt::format(".{:08x}", checksum_of(this_host_name())); }

fs::path folder_for(const Store& store, const RunNote& note) {
  return fs::absolute(store.running()) / (note.run.id + "." + program_key_of(note.identity) + host_ending());
}

/// It lies beside the folder, so that one listing shows all marks.
fs::path stop_mark(fs::path folder) { return folder += stop_ending; }

/// Files are written and removed by these names, so none may lead out of the store.
bool has_plain_names(const RunNote& note) {
  std::string names = note.run.id + note.length_key;
  if (note.source == RunNote::Source::loose) names += note.run.profile;
  for (const RecordingName& name : note.kin) names += name.text();
  for (const RecordingName& name : note.outdated) names += name.text();
  return names.find('/') == std::string::npos && names.find('\0') == std::string::npos;
}

bool can_be_concluded(const RunNote& note) {
  const bool is_of_recording = note.source == RunNote::Source::recording;
  if ((is_of_recording || note.source == RunNote::Source::loose) && !note.expected) return false;
  return !(is_of_recording && note.kin.empty()) && note.identity.is_consistent() && has_plain_names(note);
}

}  // namespace

fs::path PendingRun::parts_folder_for(const Store& store, const RunNote& note) {
  return parts_folder_in(folder_for(store, note));
}

std::unique_ptr<PendingRun> PendingRun::begin(const Store& store, const RunNote& note) {
  std::unique_ptr<PendingRun> run(new PendingRun(folder_for(store, note), note));
  try {
    store.prepare(store.running());
    store.prepare(run->folder_);
    store.prepare(run->parts_folder());
    run->lock();  // before the note, without which nobody takes a young folder over
    write_stored(run->folder_ / note_file, "note", note);
  } catch (const InputError&) {
    run->remove();
    throw;
  }
  return run;
}

/// A lock on a shared file system may hold for this host alone, or not at all. So a free one counts only
/// beside another sign.
std::vector<std::unique_ptr<PendingRun>> PendingRun::take_over(const Store& store, std::size_t most,
                                                               const Identity* job) {
  constexpr std::size_t most_looks = 32;
  std::vector<std::unique_ptr<PendingRun>> runs;
  const std::vector<std::string> names = names_in(store.running());
  std::size_t looks = 0;
  for (const std::string& name : names) {
    if (runs.size() == most || (looks == most_looks && most < names.size())) break;
    const fs::path folder = store.running() / name;
    if (name.ends_with(stop_ending)) {
      if (!std::ranges::binary_search(names, folder.stem().string())) ::unlink(folder.c_str());
      continue;
    }
    const bool is_marked = std::ranges::binary_search(names, name + stop_ending);
    const bool is_from_here = name.ends_with(host_ending());
    if (job != nullptr &&
        (name.find(program_key_of(*job)) == std::string::npos || !(is_marked || is_from_here)))
      continue;
    ++looks;
    const bool is_silent = seconds_unused(folder) > longest_silence;
    if (!is_silent && (!(is_marked || is_from_here) || seconds_unused(folder / note_file) < 0)) continue;
    // The ranks of a job that has just been stopped are still saving their records.
    if (const double quiet = seconds_unused(parts_folder_in(folder));
        !is_from_here && quiet >= 0 && quiet < shortest_quiet)
      continue;
    std::unique_ptr<PendingRun> run(new PendingRun(folder, {}));
    const Lock lock = run->lock();
    if (lock == Lock::held_by_another ||
        (lock == Lock::unsupported && !is_silent && seconds_unused(stop_mark(folder)) < longest_conclusion))
      continue;
    if (const auto note = read_stored_as<RunNote>(folder / note_file, "note");
        note && can_be_concluded(*note)) {
      run->note_ = *note;
      runs.push_back(std::move(run));
    } else if (is_silent) {
      run->remove();
    }
  }
  return runs;
}

PendingRun::~PendingRun() {
  if (lock_ >= 0) ::close(lock_);
}

PendingRun::Lock PendingRun::lock() {
  lock_ = ::open((folder_ / "lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (::flock(lock_, LOCK_EX | LOCK_NB) == 0) return Lock::taken;
  return errno == EWOULDBLOCK || lock_ < 0 ? Lock::held_by_another : Lock::unsupported;
}

void PendingRun::update(const RunNote& note) try {
  note_ = note;
  const fs::file_time_type start = fs::last_write_time(folder_ / note_file);  // that of the run
  write_stored(folder_ / note_file, "note", note);
  fs::last_write_time(folder_ / note_file, start);
} catch (const std::runtime_error&) {
  return;  // only a rankfit that takes the run over would read it
}

void PendingRun::heartbeat() {
  const auto now = std::chrono::steady_clock::now();
  if (now < last_heartbeat_ + between_signs) return;
  last_heartbeat_ = now;
  touch(folder_);
}

void PendingRun::mark_stopped() const {
  ::close(::open(stop_mark(folder_).c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR));
}

std::optional<double> PendingRun::seconds_until_stopped() const {
  const double since_stop = seconds_unused(stop_mark(folder_));
  const double since_start = seconds_unused(folder_ / note_file);
  return since_stop >= 0 && since_start > since_stop ? std::optional(since_start - since_stop) : std::nullopt;
}

bool PendingRun::is_first_attempt() const { return ::mkdir((folder_ / "tried").c_str(), S_IRWXU) == 0; }

void PendingRun::remove() {
  std::error_code ignored;
  fs::remove(folder_ / note_file, ignored);
  if (lock_ >= 0) ::close(std::exchange(lock_, -1));  // NFS keeps an open file, and so its folder
  fs::remove_all(folder_, ignored);
  fs::remove(stop_mark(folder_), ignored);
}

}  // namespace rankfit
