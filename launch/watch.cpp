#include "launch/watch.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <memory>
#include <stdexcept>

#include "core/process/capture.hpp"
#include "core/process/subprocess.hpp"
#include "core/text.hpp"
#include "launch/profiling/parts_folder.hpp"
#include "launch/profiling/preload.hpp"
#include "launch/profiling/runtimes.hpp"
#include "planner/history/conclusion.hpp"
#include "profiler/parts/node_kind.hpp"
#include "profiler/parts/parts.hpp"

namespace rankfit {
namespace {

/// A launcher whose ranks were ended by a signal exits with 128 more than its number, and timeout(1) with
/// 124.
Outcome outcome_of(const ExitStatus& ended) {
  constexpr std::array stop_statuses{124,           128 + SIGHUP,  128 + SIGINT, 128 + SIGTERM,
                                     128 + SIGXCPU, 128 + SIGUSR1, 128 + SIGUSR2};
  if (ended.asked_to_stop != 0 || std::ranges::count(stop_statuses, ended.exit_status) > 0)
    return Outcome::stopped;
  return ended.exit_status == 0 ? Outcome::completed : Outcome::failed;
}

/// Once, for all ranks on nodes like this one.
void ask_about_counters(const std::string& parts_folder) {
  const std::string answer =
      cached_output_of({runtime_folder() / "rankfit-probe", "counters", parts::usual_counters});
  if (answer.ends_with('\0'))
    std::ofstream(parts::counters_path(parts_folder, parts::node_kind())) << answer.c_str();
}

/// Nothing if no rank left a record. An earlier attempt may have got as far as the profile.
std::optional<std::filesystem::path> assembled_profile(const PendingRun& run) {
  const auto placing =
      run.note().run.action == Action::mapped ? PartsFolder::Placing::mapped : PartsFolder::Placing::as_typed;
  if (std::filesystem::exists(run.profile()) ||
      PartsFolder(run.parts_folder()).assemble(run.profile(), placing))
    return run.profile();
  return std::nullopt;
}

}  // namespace

Preload watching_preload(const Store& store, const RunNote& note) {
  const std::string folder = PendingRun::parts_folder_for(store, note);
  // Lists of variables on a launch line have no way to quote these.
  if (folder.find_first_of(";\n") != std::string::npos)
    throw InputError({folder}, "a launcher cannot pass this path on",
                     "keep the store in a folder without ';'");
  std::vector<Variable> settings{
      {parts::folder_variable, folder},
      {parts::watch_variable, note.source == RunNote::Source::none ? parts::first_watch : "1"}};
  // The job's profile has the counters already.
  if (note.source != RunNote::Source::none) settings.push_back({parts::counters_variable, "none"});
  Preload preload{.variables = std::move(settings)};
  // It costs a job nothing until that makes an NCCL communicator.
  if (has_collector("nccl"))
    preload.tools.push_back({parts::nccl_plugin_variable, collector_library("nccl", {})});
  return preload;
}

Watch::Watch(Store store, const RunNote& note, const Command& typed)
    : store_(std::move(store)), pending_(PendingRun::begin(store_, note)) {
  try {
    PartsFolder(pending_->parts_folder()).prepare(typed);
    if (note.source == RunNote::Source::none) ask_about_counters(pending_->parts_folder());
  } catch (const InputError&) {
    pending_->remove();
    throw;
  }
}

ExitStatus Watch::run(const Launch& launch, const std::function<void()>& meanwhile) {
  const auto start = std::chrono::steady_clock::now();
  const ExitStatus ended = run_job(launch.command, launch.environment,
                                   {.is_killed_with_us = true,
                                    .watch = [&] { return meanwhile(), pending_->heartbeat(), false; },
                                    .on_stop = [&] { pending_->mark_stopped(); }});
  launch_time_ = std::chrono::steady_clock::now() - start;
  return ended;
}

void Watch::update(const RunNote& note, double seconds) {
  pending_->update(note);
  planning_time_ = std::chrono::duration<double>(seconds);
}

std::vector<std::string> Watch::conclude(const ExitStatus& ended, std::chrono::steady_clock::time_point began,
                                         const std::vector<std::string>& if_it_had_mpi) noexcept {
  launch_time_ -= std::min(planning_time_, launch_time_);
  const auto own_seconds = [&] {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - began - launch_time_).count();
  };
  const auto work = [&] {
    std::signal(SIGXFSZ, SIG_IGN);
    const std::optional<std::filesystem::path> profile = assembled_profile(*pending_);
    std::vector<std::string> lines = profile ? if_it_had_mpi : std::vector<std::string>();
    const RunEnd end{outcome_of(ended), ended.exit_status, launch_time_.count(), own_seconds};
    std::ranges::move(conclude_run(store_, pending_->note(), end, profile), std::back_inserter(lines));
    return fmt::to_string(fmt::join(lines, "\n"));
  };
  std::string text;
  try {
    text = run_in_subprocess(work, std::clamp(launch_time_.count() / 20, 30.0, 600.0), "recording the run");
  } catch (const std::exception& error) {
    text = fmt::format("warning: this run is not in the history: {}; the job was not affected", error.what());
  }
  pending_->remove();
  // A long job can afford to tidy up after another program's.
  if (const double spare = launch_time_.count() / 1000; spare >= 1 && ended.asked_to_stop == 0) {
    try {
      run_in_subprocess([&] { return conclude_abandoned_runs(store_, 1), std::string(); }, spare, "");
    } catch (const std::exception&) {
      // 'rankfit history' has time for it.
    }
  }
  const std::vector<std::string_view> lines = words(text, "\n");
  return {lines.begin(), lines.end()};
}

void conclude_abandoned_runs(const Store& store, std::size_t most, const Identity* job) {
  if (!store.is_own()) return;
  for (const std::unique_ptr<PendingRun>& run : PendingRun::take_over(store, most, job)) {
    if (job != nullptr && !run->is_first_attempt()) continue;
    try {
      conclude_run(store, run->note(), {.launch_seconds = run->seconds_until_stopped()},
                   assembled_profile(*run));
    } catch (const std::runtime_error& error) {
      say(fmt::format("note: an earlier run is left out of the history: {}", error.what()));
    }
    run->remove();
  }
}

}  // namespace rankfit
