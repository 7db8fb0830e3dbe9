#include "planner/history/conclusion.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <set>
#include <stdexcept>

#include "core/digest.hpp"
#include "core/gpu_traffic.hpp"
#include "core/text.hpp"
#include "planner/history/recognition.hpp"
#include "planner/identity/files_read.hpp"
#include "planner/mending/evidence.hpp"
#include "planner/store/job_notes.hpp"
#include "planner/store/traffic_cache.hpp"
#include "topology/speeds.hpp"

namespace rankfit {

namespace {

namespace fs = std::filesystem;

/// A job that seems the same has changed its traffic again if the last change is this few runs ago.
constexpr std::size_t settling_runs = 16;

/// The launch line names a script, where rank 0 knows only what that has started.
std::string program_name_of(const Command& words, const Profile& profile) {
  constexpr std::size_t longest_name = 100;
  std::string name = program_name(profile);
  if (std::ranges::count(words, name, file_name_of) == 0) name = file_name_of(words.front());
  name.resize(std::min(name.size(), longest_name));
  for (char& letter : name) {
    if (shell_word({&letter, 1}).size() > 1 || (letter == '.' && &letter == name.data())) letter = '_';
  }
  return name;
}

class RunConcluder {
 public:
  RunConcluder(const Store& store, const RunNote& note, const RunEnd& end)
      : store_(store), note_(note), end_(end), run_(note.run) {
    measured_ = {.id = run_.id,
                 .was_mapped = run_.action == Action::mapped && !note.keeps_order,
                 .was_planned = note.was_planned,
                 .has_failed = end.outcome == Outcome::failed,
                 .is_variant = note.is_variant,
                 .was_declined_unasked = note.was_declined_unasked,
                 .binding = note.binding,
                 .was_mended = note.was_mended};
  }

  std::vector<std::string> run(const std::optional<fs::path>& path) && {
    if (path) {
      try {
        study(*path);
      } catch (const std::runtime_error& error) {
        tell(fmt::format("warning: this run is not recorded: {}", error.what()));
      }
    } else if (!without_records()) {
      return {};
    }
    // A job that hangs as it starts ends at its time limit, with nothing to show.
    if (end_.outcome == Outcome::stopped && !has_worked_ && end_.launch_seconds >= shortest_stopped_run)
      measured_.has_failed = true;
    if (measured_.has_failed && run_.action == Action::mapped && note_.source == RunNote::Source::recording)
      add_run(store_, note_.kin.front(), measured_);
    run_.exit_status = end_.exit_status;
    run_.own_seconds = end_.own_seconds();
    run_.seconds = end_.launch_seconds.value_or(measured_.launch_seconds) + run_.own_seconds;
    run_.nodes = std::max(run_.nodes, 1U);
    log_run(store_, run_);
    return std::move(lines_);
  }

 private:
  void tell(const std::string& line) {
    lines_.push_back(line);
    run_.result += (run_.result.empty() ? "" : "; ") + line;
  }

  std::string shown(const std::string& profile) const {
    return printable((store_.folder() / profile).string());
  }

  /// Returns whether it was an MPI job at all. A serial tool of a parallel package links MPI, and runs as one
  /// task.
  bool without_records() {
    if (run_.action != Action::mapped && (!note_.links_mpi || run_.ranks == 1)) return false;
    if (end_.outcome == Outcome::completed && note_.links_mpi && note_.source != RunNote::Source::given)
      tell(fmt::format("nothing was recorded: no rank started MPI, or the ranks do not see rankfit or {}",
                       shown("")));
    return true;
  }

  void study(const fs::path& path) {
    LineReader lines(path);
    profile_ = read_profile(lines, {.wants_files = true, .wants_threads = true});
    traffic_ = signature_of(profile_.traffic);
    measure();
    has_worked_ = !flaw_of_traffic(profile_, traffic_);
    if (const std::optional<std::string> flaw = flaw_of_run(profile_, end_.outcome)) {
      if (note_.source == RunNote::Source::none) tell("this run is not kept as a profile: " + *flaw);
      return;
    }
    run_.communication_share = communication_share(profile_);
    const std::optional<std::string> tie = tie_to_hosts(profile_);
    if (tie && measured_.was_mapped) tell("warning: in this mapped run, " + *tie);
    const bool is_expected = note_.expected && is_like_traffic(*note_.expected, traffic_);
    if (note_.source == RunNote::Source::given) {
      if (!note_.length_key.empty()) store_length(store_, note_.length_key, measured_.mpi_seconds);
      if (note_.expected && !note_.length_key.empty())
        note_partners(store_, note_.length_key, !has_like_partners(*note_.expected, traffic_));
      if (note_.expected && !is_expected)
        tell(fmt::format("warning: the traffic of this run was not that of {}; record the job anew",
                         printable(run_.profile)));
    } else if (note_.source == RunNote::Source::none) {
      record(path, 0);
    } else if (!is_expected) {
      replace(path);
    } else if (tie && !is_stored_with_tie()) {
      for (const RecordingName& name : note_.kin) remove_recording(store_, name);
      record(path, 0);
    } else if (note_.source == RunNote::Source::loose) {
      Recording recording = new_recording(0);
      recording.traffic = *note_.expected;
      adopt_recording(store_, recording, run_.profile);
      count_for(recording.name);
    } else {
      count_for(note_.kin.front());
      compare_times();
    }
  }

  /// A job may write checkpoints only in its longer runs.
  bool is_stored_with_tie() const {
    LineReader lines(store_.folder() / run_.profile);
    return tie_to_hosts(read_profile(lines, {.extent = Extent::all_but_mpi})).has_value();
  }

  void measure() {
    std::set<std::string> hosts;
    std::set<std::uint64_t> kinds;
    for (const RankLoad& load : profile_.loads) hosts.insert(load.host), kinds.insert(load.node_kind);
    Fingerprint hardware;
    hardware.add({hosts.size() + note_.spared_nodes, note_.threads});
    for (const std::uint64_t kind : kinds) hardware.add({kind});
    run_.program = program_name_of(note_.identity.words, profile_);
    run_.ranks = profile_.traffic.ranks;
    // A job pays for the nodes that a placement leaves empty.
    if (!measured_.was_mapped) run_.nodes = static_cast<std::uint32_t>(hosts.size());
    measured_.nodes = run_.nodes;
    measured_.hardware = hardware.value();
    measured_.volume = traffic_.volume();
    measured_.crowded_threads = crowded_threads(profile_, note_.granted_cpus);
    measured_.mpi_seconds = run_seconds(profile_);
    for (const RankLoad& load : profile_.loads)
      measured_.computing_seconds += (load.wall_seconds - load.mpi_seconds) / run_.ranks;
    // Or else a placement that slows NCCL down would pass for more computing.
    if (has_untimed_part(profile_.traffic)) measured_.computing_seconds = 0;
    measured_.launch_seconds = end_.launch_seconds.value_or(measured_.mpi_seconds);
    if (!profile_.snapshot_coverage.empty() && measured_.mpi_seconds > 0) {
      // Killed ranks worked on after their last snapshot.
      measured_.volume *= measured_.launch_seconds / measured_.mpi_seconds;
      measured_.computing_seconds *= measured_.launch_seconds / measured_.mpi_seconds;
      measured_.mpi_seconds = measured_.launch_seconds;
    }
  }

  Recording new_recording(std::uint32_t surprises) const {
    const Identity identity = identity_after_run(
        note_.identity, InputFinder(note_.folder, note_.identity.words), profile_.files, run_.start_ns);
    return {{run_.id, program_key_of(identity), line_key_of(identity), folder_key_of(note_.folder), 0, ""},
            identity,
            traffic_,
            0,
            flaw_of_traffic(profile_, traffic_).value_or(""),
            surprises,
            note_.was_mended || !measured_.crowded_threads.empty()};
  }

  void count_for(const RecordingName& name) {
    run_.job = name.id;
    run_.profile = name.profile;
    measured_.own_seconds = end_.own_seconds();
    add_run(store_, name, measured_);
  }

  void record(const fs::path& path, std::uint32_t surprises) {
    for (const RecordingName& name : note_.outdated) remove_recording(store_, name);
    Recording recording = new_recording(surprises);
    // The other tasks of an array may have taught the store this job meanwhile.
    const Recognition known = recognise(store_, recording.identity, note_.folder,
                                        [&](const Identity&) { return recording.identity; });
    if (known.recording && is_same_traffic(known.recording->traffic, traffic_)) {
      measured_.is_variant = known.is_variant;
      count_for(known.recording->name);
      return tell(fmt::format("{} has the traffic of this run already", shown(run_.profile)));
    }
    for (const RecordingName& name : known.outdated) remove_recording(store_, name);
    if (known.recording && !known.is_variant) {
      // Two runs that look alike have differed.
      if (!is_like_traffic(known.recording->traffic, traffic_))
        recording.surprises = known.recording->surprises + 1;
      for (const RecordingName& name : known.kin) remove_recording(store_, name);
    }
    add_recording(store_, recording, path, fmt::format("{}-{}", run_.program, run_.ranks));
    if (const fs::path kept = store_.folder() / recording.name.profile;
        recording.flaw.empty() && is_large_profile(kept))
      TrafficCache(store_, kept).save(profile_.traffic);
    measured_.is_variant = false;
    run_.campaign.clear();
    count_for(recording.name);
    std::string line = fmt::format("wrote {} ({})", shown(run_.profile), counted(run_.ranks, "rank"));
    if (recording.was_crowded && !note_.was_mended) {
      line += "; its busy threads took turns on too few CPUs, so the next run gets a wider binding if it can";
    } else if (!recording.flaw.empty()) {
      line += "; it is nothing to map by: " + recording.flaw;
    } else if (known.nearest_traffic && is_same_traffic(*known.nearest_traffic, traffic_)) {
      line +=
          "; the difference left the traffic alone, and stops counting once three variants have shown that";
    }
    tell(line);
  }

  void replace(const fs::path& path) {
    constexpr double start_up_share = 0.05;
    if (!has_worked_ && traffic_.volume() < start_up_share * note_.expected->volume())
      return tell(fmt::format("this run ended in its start-up, so {} stays", shown(run_.profile)));
    const bool is_its_own = note_.source == RunNote::Source::recording && !note_.is_variant;
    tell(fmt::format("the traffic of this run was not that of {}, so {}", shown(run_.profile),
                     is_its_own ? "its profile replaces that one" : "this job gets a profile of its own"));
    std::uint32_t surprises = 1;
    if (const auto old = is_its_own ? read_recording(store_, note_.kin.front()) : std::nullopt) {
      const std::vector<MeasuredRun> runs = runs_of(store_, note_.kin);
      if (runs.size() < settling_runs) surprises += old->surprises;
      if (measured_.was_mapped && is_plainly_longer(measured_, runs))
        surprises = std::max(surprises, surprises_to_pause);
      for (const RecordingName& name : note_.kin) remove_recording(store_, name);
    }
    record(path, surprises);
  }

  void compare_times() {
    const std::optional<Saving> saving =
        run_.action == Action::mapped && end_.launch_seconds
            ? saving_of(measured_, with_mended_as_mapped(runs_of(store_, note_.kin)))
            : std::nullopt;
    if (!saving) return;
    run_.typed_seconds = saving->typed_seconds;
    run_.typed_runs = saving->typed_runs;
    lines_.push_back(fmt::format("this run took {}; the same work takes {} as typed, by {}",
                                 duration_text(measured_.seconds()), duration_text(saving->typed_seconds),
                                 counted(saving->typed_runs, "earlier run")));
  }

  const Store& store_;
  const RunNote& note_;
  const RunEnd& end_;
  LoggedRun run_;
  MeasuredRun measured_;
  Profile profile_;
  TrafficSignature traffic_;
  bool has_worked_ = false;
  std::vector<std::string> lines_;
};

}  // namespace

std::vector<std::string> conclude_run(const Store& store, const RunNote& note, const RunEnd& end,
                                      const std::optional<fs::path>& profile) {
  return RunConcluder(store, note, end).run(profile);
}

}  // namespace rankfit
