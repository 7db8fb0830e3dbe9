#include <fstream>

#include "planner/history/conclusion.hpp"
#include "planner/history/recognition.hpp"
#include "planner/learning.hpp"
#include "planner/run/trial_file.hpp"
#include "planner/store/pending_run.hpp"
#include "planner/store/placement_cache.hpp"
#include "report/json/history_json.hpp"
#include "report/text/history_text.hpp"
#include "tests/fuzz/scratch.hpp"
#include "tests/fuzz/targets.hpp"

namespace rankfit {
namespace {

namespace fs = std::filesystem;

constexpr const char* sample_profile = "job.sh-4.profile";

const MapRequest& small_request() {
  static const Traffic traffic{4, {{Rank(0), Rank(2), {1000, 1}}}, {}};
  static const MapRequest request{
      traffic, two_hosts(), {Slot(0), Slot(1), Slot(4), Slot(5)}, parse_chain("auto", {}), {}};
  return request;
}

Store sample_store() {
  const fs::path folder = empty_folder();
  const Store sample(RANKFIT_SAMPLE_STORE);
  Store store(folder);
  store.prepare(store.jobs());
  fs::copy(sample.jobs(), store.jobs(), fs::copy_options::recursive);
  fs::copy(sample.folder() / sample_profile, folder);
  return store;
}

fs::path first_in(const fs::path& folder) { return folder / names_in(folder).front(); }

void use_recording(const std::string& text, std::string_view file) {
  const Store store = sample_store();
  const RecordingName name = recordings_in(store).front();
  const Identity job = read_recording(store, name).value().identity;
  write_file(first_in(store.jobs()) / file, text);
  recognise(store, job, "job", [&](const Identity&) -> const Identity& { return job; });
  const std::vector<MeasuredRun> runs = runs_of(store, {&name, 1});
  skip_reason_by_runs(runs, 2);
  reason_not_to_plan(runs);
  later_runs_of(runs, name.id, 1);
  for (const MeasuredRun& run : runs) saving_of(run, runs), is_plainly_longer(run, runs);
}

void use_history(const std::string& text) {
  const Store store(empty_folder());
  store.prepare(store.runs());
  write_file(store.runs() / "input.json", text);
  const History history = read_history(std::array{store.folder().string()}, [](const std::string&) {});
  history_text(history);
  history_json(history);
}

void use_search(const std::string& text) {
  const Store store(empty_folder());
  const PlacementCache cache(store, small_request(), false, 1);
  cache.save({});
  write_file(first_in(store.placements()), text);
  cache.load();
}

void use_note(const std::string& text) {
  const Store store = sample_store();
  const fs::path folder = store.running() / "run";
  fs::create_directories(folder);
  write_file(folder / "note.json", text);
  fs::last_write_time(folder, fs::file_time_type::clock::now() - std::chrono::hours(1));
  for (const auto& run : PendingRun::take_over(store, 1)) {
    // Concluding writes and removes files by these names.
    const RunNote& note = run->note();
    std::string names = note.run.id + note.length_key;
    if (note.source == RunNote::Source::loose) names += note.run.profile;
    for (const RecordingName& name : note.kin) names += name.text();
    for (const RecordingName& name : note.outdated) names += name.text();
    require(names.find('/') == std::string::npos);
    fs::copy(store.folder() / sample_profile, run->profile());
    conclude_run(store, note, {text.size() % 2 == 0 ? Outcome::completed : Outcome::failed, 0, 1},
                 run->profile());
  }
}

}  // namespace

void fuzz_trial(const std::string& text) {
  static const RecordedJob job(4, {"mpirun", "app"}, {"app"}, {});
  static const TrialSubject subject{small_request(), job};
  static const nlohmann::json own = [] {
    const fs::path path = empty_folder() / "trial";
    TrialFile(path, subject).update({nlohmann::ordered_json::object(), true, nullptr});
    return nlohmann::json::parse(std::ifstream(path));
  }();
  const std::string filled = replaced(replaced(text, "JOB", own.at("job").get<std::string>()), "ALLOCATION",
                                      own.at("allocation").get<std::string>());
  const SavedTrial trial = read_trial_file(as_file(filled), subject);
  if (trial.winner) evaluate(subject.request.traffic, two_hosts(), *trial.winner);
}

void fuzz_store(const std::string& text) {
  const auto is_of = [&](const char* format) { return text.find(format) != std::string::npos; };
  if (is_of("rankfit-job")) return use_recording(text, "job.json");
  if (is_of("rankfit-times")) return use_recording(text, "input.typed.json");
  if (is_of("rankfit-runs")) return use_history(text);
  if (is_of("rankfit-note")) return use_note(text);
  use_search(text);
}

}  // namespace rankfit
