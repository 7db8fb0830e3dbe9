#include "launch/run.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include <unistd.h>

#include <stdexcept>

#include "core/process/subprocess.hpp"
#include "emitters/launcher_queries.hpp"
#include "emitters/line/shown_line.hpp"
#include "launch/binding/verification.hpp"
#include "launch/watch.hpp"
#include "planner/store/schema.hpp"

namespace rankfit {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Variable, name, value, is_path_list)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Launch, command, environment)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LaunchPlan, launch, files, table)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RunPlan, start, note, is_declined, may_lack_mpi, remarks, lost_if_declined,
                                   store, store_fault)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PreparedRun, plan, watched)

namespace {

constexpr int failed_verification_status = 1;

PreparedRun with_watch(RunPlan planned, const RunMode& mode) {
  PreparedRun run{std::move(planned), std::nullopt};
  const RunPlan& plan = run.plan;
  if (!mode.watches && plan.note.source == RunNote::Source::none) run.go_unwatched(plan.note.run.reason);
  if (mode.is_dry || !mode.watches) return run;
  try {
    if (is_one_of_several_ranks())
      throw std::runtime_error("the launcher has started rankfit once for each rank; put it first");
    if (!plan.store_fault.empty()) throw std::runtime_error(plan.store_fault);
    run.watched = watched_launch(plan.start.launch, Store(plan.store), plan.note);
  } catch (const std::runtime_error& error) {
    run.go_unwatched(error.what());
  }
  return run;
}

/// Nothing may be thrown from here, or the job would be started again.
[[noreturn]] void finish_run(const std::optional<BindTable>& table, PlanFiles& files, ExitStatus ended,
                             const RunMode& mode) noexcept {
  if (table) {
    const Verification verification = compare_reports(files.shared_path(""), *table);
    for (const std::string& line : verification.lines) say(line);
    if (mode.is_strict && !verification.all_as_planned && ended.exit_status == 0)
      ended.exit_status = failed_verification_status;
  }
  files.remove();
  exit_as(ended);
}

}  // namespace

void PreparedRun::go_unwatched(const std::string& reason) {
  watched.reset();
  plan.may_lack_mpi = false;
  if (plan.is_declined) return;
  if (plan.note.source == RunNote::Source::none) return plan.decline(reason);
  plan.remarks.push_back("note: this run is not watched: " + reason);
}

PreparedRun prepare_run(const std::function<RunPlan(RunContext)>& planner, const RunMode& mode) {
  constexpr double margin_seconds = 5;
  const auto start = std::chrono::system_clock::now() - (std::chrono::steady_clock::now() - mode.began);
  RunContext context{start.time_since_epoch() / std::chrono::nanoseconds(1),
                     ::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0), mode.is_dry};
  if (!mode.is_dry)
    context.before_lookup = [](const Store& store, const Identity& job) {
      conclude_abandoned_runs(store, 2, &job);
    };
  const auto prepare_within = [&](double seconds) {
    const auto work = [&] {
      std::string bytes;
      nlohmann::json::to_cbor(with_watch(planner(context), mode), bytes);
      return bytes;
    };
    return nlohmann::json::from_cbor(run_in_subprocess(work, seconds, "mapping")).get<PreparedRun>();
  };
  try {
    return prepare_within(2 * mode.time_limit.value_or(longest_search_seconds) + margin_seconds);
  } catch (const SubprocessLost& error) {
    if (mode.is_strict) throw;
    context.failure = error.what();
    context.before_lookup = nullptr;
  }
  return prepare_within(margin_seconds);
}

void carry_out(PreparedRun run, PlanFiles& files, const Command& typed, const RunMode& mode) {
  RunPlan& plan = run.plan;
  std::optional<BindTable> table;
  if (!plan.start.table.empty()) table = read_bind_table(plan.start.table);
  std::optional<Watch> watch;
  try {
    if (run.watched) watch.emplace(Store(plan.store), plan.note, typed);
  } catch (const InputError& error) {
    run.go_unwatched(error.what());
    if (mode.is_strict && plan.is_declined) throw;
  }
  if (!plan.may_lack_mpi) {
    for (const std::string& remark : std::exchange(plan.remarks, {})) say(remark);
  }
  const Launch& launch = plan.start.launch;
  if (!watch && plan.start.files.empty()) exec_program(launch.command, launch.environment);
  const ExitStatus ended = watch ? watch->run(*run.watched)
                                 : run_job(launch.command, launch.environment, {.is_killed_with_us = true});
  if (watch) {
    for (const std::string& line : watch->conclude(ended, mode.began, plan.remarks)) say(line);
  }
  finish_run(table, files, ended, mode);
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
