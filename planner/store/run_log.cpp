#include "planner/store/run_log.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "planner/store/schema.hpp"

namespace rankfit {

namespace {

namespace fs = std::filesystem;

constexpr std::size_t runs_in_a_pack = 250;
constexpr std::size_t most_packs = 80;
constexpr std::string_view pack_ending = ".pack.json";

using Runs = std::vector<LoggedRun>;

/// One job at a time does this, and the others do not wait for it.
void pack_runs(const fs::path& folder) {
  constexpr double longest_packing = 600;
  const fs::path claim = folder / ".packing";
  if (seconds_unused(claim) > longest_packing) ::rmdir(claim.c_str());
  if (::mkdir(claim.c_str(), S_IRWXU) != 0) return;
  std::vector<std::string> loose;
  std::vector<std::string> packs;
  for (std::string& name : names_in(folder))
    (name.ends_with(pack_ending) ? packs : loose).push_back(std::move(name));
  if (loose.size() >= runs_in_a_pack) {
    Runs runs;
    std::erase_if(loose, [&](const std::string& name) {
      const std::optional<Runs> some = read_stored_as<Runs>(folder / name, "runs");
      if (some) runs.insert(runs.end(), some->begin(), some->end());
      return !some;
    });
    if (!runs.empty()) write_stored(folder / (new_run_id() += pack_ending), "runs", runs);
    for (const std::string& name : loose) ::unlink((folder / name).c_str());
    for (std::size_t i = 0; i + most_packs <= packs.size(); ++i) ::unlink((folder / packs[i]).c_str());
  }
  ::rmdir(claim.c_str());
}

}  // namespace

std::string_view name_of(Action action) {
  return action == Action::recorded ? "recorded" : action == Action::mapped ? "mapped" : "as-typed";
}

std::optional<double> LoggedRun::measured_speedup() const {
  return typed_seconds && seconds > 0 ? std::optional(*typed_seconds / seconds) : std::nullopt;
}

void log_run(const Store& store, const LoggedRun& run) {
  store.prepare(store.runs());
  write_stored(store.runs() / (run.id + ".json"), "runs", Runs{run});
  const auto is_loose = [](const std::string& name) { return !name.ends_with(pack_ending); };
  if (std::ranges::count_if(names_in(store.runs()), is_loose) >= std::ptrdiff_t{runs_in_a_pack})
    pack_runs(store.runs());
}

RunLog read_run_log(const Store& store) {
  RunLog log;
  // A job may pack the files meanwhile.
  for (bool has_missed_one = true; std::exchange(has_missed_one, false);) {
    log = {};
    for (const std::string& name : names_in(store.runs())) {
      const fs::path path = store.runs() / name;
      if (const std::optional<Runs> some = read_stored_as<Runs>(path, "runs")) {
        log.runs.insert(log.runs.end(), some->begin(), some->end());
      } else if (std::error_code error; fs::symlink_status(path, error).type() == fs::file_type::not_found) {
        has_missed_one = true;
      } else {
        log.unreadable.push_back(path);
      }
    }
  }
  std::ranges::sort(log.runs, {}, &LoggedRun::id);
  const auto is_same = [](const LoggedRun& a, const LoggedRun& b) { return a.id == b.id; };
  log.runs.erase(std::unique(log.runs.begin(), log.runs.end(), is_same), log.runs.end());
  return log;
}

}  // namespace rankfit
