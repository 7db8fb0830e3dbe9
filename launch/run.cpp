#include "launch/run.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <iterator>
#include <stdexcept>
#include <utility>

#include "core/process/environment.hpp"
#include "core/process/subprocess.hpp"
#include "core/text.hpp"
#include "emitters/launcher_queries.hpp"
#include "emitters/line/shown_line.hpp"
#include "launch/renumbering.hpp"
#include "launch/verification.hpp"
#include "launch/watch.hpp"
#include "planner/store/job_notes.hpp"
#include "planner/store/schema.hpp"
#include "profiler/renumber/protocol.hpp"

namespace rankfit {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Variable, name, value, is_path_list)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Launch, command, environment)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PlannedSlot, host, cpus)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LaunchPlan, launch, files, new_ranks, slots)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(DeferredPlan, profile, is_forced, seconds_spent)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RunPlan, start, deferred, note, is_declined, may_lack_mpi, has_searched,
                                   binding_remark, remarks, lost_if_declined, store, store_fault)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PreloadedLaunch, launch, folder)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PreparedRun, plan, watched, unwatched)

namespace {

constexpr int failed_verification_status = 1;
constexpr double planning_margin_seconds = 5;

std::string as_bytes(const nlohmann::json& value) {
  std::string bytes;
  nlohmann::json::to_cbor(value, bytes);
  return bytes;
}

double planner_seconds(const RunMode& mode) {
  return 2 * mode.time_limit.value_or(longest_search_seconds) + planning_margin_seconds;
}

RenumberingRules rules_for(const RunPlan& plan, const RunMode& mode) {
  return {plan.note.run.ranks, planner_seconds(mode), plan.deferred->is_forced, mode.is_strict,
          plan.deferred->program};
}

/// Adds the library that renumbers the ranks, or reports where they are, if the plan needs it.
PreloadedLaunch preloaded(const RunPlan& plan, Preload preload, const std::string& folder,
                          const RunMode& mode) {
  const bool verifies = mode.verifies && (plan.deferred || !plan.start.slots.empty());
  preload.has_renumbering = plan.deferred || verifies;
  if (!preload.has_profiler && !preload.has_renumbering) return {plan.start.launch, ""};
  if (plan.deferred)
    std::ranges::move(renumbering_variables(folder, rules_for(plan, mode)),
                      std::back_inserter(preload.variables));
  if (verifies) preload.variables.push_back({renumber::verify_variable, folder});
  if (verifies && !plan.deferred)
    preload.variables.push_back({renumber::ranks_variable, std::to_string(plan.note.run.ranks)});
  const bool needs_folder = preload.has_renumbering;
  return {with_preload(plan.start.launch, plan.note.identity.words, std::move(preload)),
          needs_folder ? folder : ""};
}

PreparedRun with_preloads(RunPlan planned, const PlanFiles& files, const RunMode& mode) {
  PreparedRun run{std::move(planned), std::nullopt, {}};
  RunPlan& plan = run.plan;
  run.unwatched.launch = plan.start.launch;
  if (!mode.watches && plan.note.source == RunNote::Source::none) run.go_unwatched(plan.note.run.reason);
  if (mode.is_dry) return run;
  try {
    run.unwatched = preloaded(plan, {.has_profiler = false}, files.shared_path("ranks"), mode);
  } catch (const InputError& error) {
    if (plan.deferred) throw;
    plan.remarks.push_back(fmt::format("note: the ranks cannot be asked where they run: {}", error.what()));
  }
  if (!mode.watches) return run;
  try {
    if (is_one_of_several_ranks())
      throw std::runtime_error("the launcher has started rankfit once for each rank; put it first");
    if (!plan.store_fault.empty()) throw std::runtime_error(plan.store_fault);
    // A recording has shown that the ranks see the store.
    const Store store(plan.store);
    run.watched = preloaded(plan, watching_preload(store, plan.note),
                            PendingRun::parts_folder_for(store, plan.note).replace_filename("ranks"), mode);
  } catch (const std::runtime_error& error) {
    run.go_unwatched(error.what());
  }
  return run;
}

/// One job, from just before its start.
class RunningJob {
 public:
  RunningJob(PreparedRun run, const RunPlanning& planning, PlanFiles& files, const Command& typed,
             const RunMode& mode)
      : run_(std::move(run)), plan_(run_.plan), files_(files), mode_(mode) {
    try {
      if (run_.watched) watch_.emplace(Store(plan_.store), plan_.note, typed);
    } catch (const InputError& error) {
      run_.go_unwatched(error.what());
      if (mode.is_strict && plan_.is_declined) throw;
    }
    try {
      prepare_folder(planning);
    } catch (const std::runtime_error&) {
      if (watch_) watch_->withdraw();
      throw;
    }
  }

  /// Nothing may be thrown from here, or the job would be started again.
  [[noreturn]] void run() noexcept {
    ExitStatus ended{EXIT_FAILURE};
    try {
      run_and_conclude(ended);
    } catch (const std::exception& error) {
      say(error.what());
    }
    files_.remove();
    exit_as(ended);
  }

 private:
  /// `ended` is set as soon as the job has ended, so that no later fault hides its status.
  void run_and_conclude(ExitStatus& ended) {
    if (!plan_.binding_remark.empty()) say(plan_.binding_remark);
    if (!plan_.may_lack_mpi && !renumbering_) say_remarks();
    const Launch& launch = start().launch;
    if (!watch_ && plan_.start.files.empty() && start().folder.empty())
      exec_program(launch.command, launch.environment);
    const auto meanwhile = [&] {
      if (const auto result = renumbering_ ? renumbering_->poll() : std::nullopt) take(*result);
    };
    ended = watch_ ? watch_->run(launch, meanwhile)
                   : run_job(launch.command, launch.environment,
                             {.is_killed_with_us = true, .watch = [&] { return meanwhile(), false; }});
    if (renumbering_) take(renumbering_->finish());

    // The reports go with the store's folder for this run.
    const Verification verification = plan_.start.slots.empty()
                                          ? Verification{true, {}}
                                          : compare_reports(start().folder, plan_.start.slots);
    if (watch_ && was_refused_) watch_->withdraw();
    if (watch_ && !was_refused_) {
      for (const std::string& line : watch_->conclude(ended, mode_.began, plan_.remarks)) say(line);
    }
    for (const std::string& line : verification.lines) say(line);
    if (ended.exit_status != 0 && ended.asked_to_stop == 0 && !plan_.is_declined) explain_rank_numbers();
    if (mode_.is_strict && !verification.all_as_planned && ended.exit_status == 0)
      ended.exit_status = failed_verification_status;
    if (was_refused_ && ended.asked_to_stop == 0) ended = {renumber::refused_status};
  }

  const PreloadedLaunch& start() const { return watch_ ? *run_.watched : run_.unwatched; }

  void say_remarks() {
    for (const std::string& remark : std::exchange(plan_.remarks, {})) say(remark);
  }

  /// The launcher has just blamed a rank, by its own number.
  void explain_rank_numbers() const {
    if (plan_.start.new_ranks.empty() || plan_.store.empty()) return;
    if (const auto path = store_rank_numbers(Store(plan_.store), plan_.note.run.id, plan_.start.new_ranks))
      say(
          fmt::format("the job has failed with its ranks renumbered; where the launcher names a rank, {} has "
                      "the program's number for it",
                      printable(path->string())));
  }

  void prepare_folder(const RunPlanning& planning) {
    if (start().folder.empty()) return;
    if (!watch_) files_.write({{files_.shared_path(""), ""}});
    std::filesystem::create_directory(start().folder);
    if (!plan_.deferred) return;
    renumbering_.emplace(start().folder, rules_for(plan_, mode_),
                         [&](const std::function<std::string()>& await_processes) {
                           RunPlan whole = planning.complete(plan_, await_processes);
                           std::ranges::copy(plan_.remarks, std::back_inserter(whole.remarks));
                           return Renumbering::Answer{whole.start.new_ranks,
                                                      mode_.is_strict && whole.is_declined, as_bytes(whole)};
                         });
  }

  void take(const Renumbering::Result& result) {
    renumbering_.reset();
    if (result.details) {
      nlohmann::json::from_cbor(*result.details).get_to(plan_);
    } else {
      plan_.decline(result.failure);
    }
    was_refused_ = mode_.is_strict && plan_.is_declined;
    if (was_refused_) plan_.remarks = {"not running the program: " + plan_.note.run.reason};
    say_remarks();
    if (watch_) watch_->update(plan_.note, result.seconds);
  }

  PreparedRun run_;
  RunPlan& plan_;
  PlanFiles& files_;
  const RunMode& mode_;
  std::optional<Watch> watch_;
  std::optional<Renumbering> renumbering_;
  bool was_refused_ = false;  // in MPI_Init, as the mode is strict
};

}  // namespace

void PreparedRun::go_unwatched(const std::string& reason) {
  watched.reset();
  plan.may_lack_mpi = false;
  if (plan.is_declined) return;
  if (plan.note.source == RunNote::Source::none) return plan.decline(reason);
  plan.remarks.push_back("note: this run is not watched: " + reason);
}

PreparedRun prepare_run(const RunPlanning& planning, const PlanFiles& files, const RunMode& mode) {
  const auto start = std::chrono::system_clock::now() - (std::chrono::steady_clock::now() - mode.began);
  RunContext context{.start_ns = start.time_since_epoch() / std::chrono::nanoseconds(1),
                     .standard_input = ::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0),
                     .is_dry = mode.is_dry,
                     .check_preload = check_renumbering_preload};
  if (!mode.is_dry)
    context.before_lookup = [](const Store& store, const Identity& job) {
      conclude_abandoned_runs(store, 2, &job);
    };
  const auto prepare_within = [&](double seconds) {
    const auto work = [&] { return as_bytes(with_preloads(planning.begin(context), files, mode)); };
    return nlohmann::json::from_cbor(run_in_subprocess(work, seconds, "mapping")).get<PreparedRun>();
  };
  try {
    return prepare_within(planner_seconds(mode));
  } catch (const SubprocessLost& error) {
    if (mode.is_strict) throw;
    context.failure = error.what();
    context.before_lookup = nullptr;
  }
  return prepare_within(planning_margin_seconds);
}

void carry_out(PreparedRun run, const RunPlanning& planning, PlanFiles& files, const Command& typed,
               const RunMode& mode) {
  RunningJob(std::move(run), planning, files, typed, mode).run();
}

void check_renumbering_preload(const Command& launch) {
  if (is_one_of_several_ranks())
    throw InputError({}, "the launcher has started rankfit once for each rank", "put it first");
  if (!find_program(launch.front()))
    throw InputError({launch.front()}, "there is no such program", "check the launch line");
  with_preload({launch, {}}, launch, {.has_profiler = false, .has_renumbering = true});
}

std::string dry_run_line(const Launch& launch, PlanFiles& files) {
  if (!files.are_kept()) return shown_line(launch);
  int kept = 0;
  return shown_line(launch, [&](const std::string& value) {
    std::string path = files.shared_path(fmt::format("value-{}", ++kept));
    files.write({{path, value}});
    return path;
  });
}

}  // namespace rankfit
