#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <chrono>
#include <stdexcept>
#include <utility>

#include "cli/command_line.hpp"
#include "core/io/output_file.hpp"
#include "core/process/subprocess.hpp"
#include "emitters/line/shown_line.hpp"
#include "launch/binding/verification.hpp"
#include "launch/watch.hpp"
#include "planner/run_plan.hpp"

namespace rankfit {
namespace {

constexpr int failed_verification_status = 1;

class RunCommand final : public Subcommand {
 public:
  /// By default the limit follows the job's length.
  RunCommand() { options_.search.time_limit.reset(); }

 private:
  std::vector<Argument> arguments() override {
    return options_.around(
        {{"--verify", "", "Have each rank report where it runs, and compare that with the plan",
          &options_.verifies},
         {"--dry-run", "", "Print the command, and do not start it", &is_dry_},
         {"--strict", "", "Stop with an error where the command would be run as typed", &is_strict_},
         {"--force", "", "Use the placement even without a gain, and over your own placement options",
          &options_.forces},
         {"--no-watch", "", "Preload no profiler, and keep the run out of the history", &is_unwatched_},
         {"--keep-files", "FOLDER", "Write the launcher's files there, and leave them", &keep_in_},
         {"-v,--verbose", "", "Print the whole summary of the mapping", &options_.is_verbose},
         {"--trial", "FILE", "Follow this trial's result, or 'none'; by default INPUT.trial, if there is one",
          &options_.trial_file}});
  }

  int run() override {
    options_.settle();
    options_.machine.may_reach_hosts = !is_dry_;
    PlanFiles files(keep_in_);
    // Whatever throws here does so before the job has started.
    try {
      RunPlan plan = planned(files);
      if (is_strict_ && plan.is_declined) throw std::runtime_error(plan.note.run.reason);
      if (!is_dry_ || files.are_kept()) files.write(plan.start.files);
      if (!is_dry_) start(plan, files);
      for (const std::string& remark : plan.remarks) say(remark);
      if (!files.are_kept() && !plan.start.files.empty())
        say("note: the files that the command names exist only in a real run, or with --keep-files");
      return show(plan.start.launch, files);
    } catch (const std::exception& error) {
      const std::string_view reason = error.what();
      say(is_strict_ ? fmt::format("not starting the job: {}", reason) : as_typed_remark(options_, reason));
    }
    if (is_strict_) return bad_input_status;
    if (is_dry_) return show({options_.launch, {}}, files);
    files.remove();
    exec_program(options_.launch, {});
  }

  /// If mapping crashes or hangs, the job is still watched, so that the store learns what that has cost.
  RunPlan planned(const PlanFiles& files) const {
    constexpr double margin_seconds = 5;
    const int standard_input = ::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
    RunContext context{start_ns_, standard_input, is_dry_, !is_unwatched_};
    const auto plan_within = [&](double seconds) {
      return RunPlan::deserialised(run_in_subprocess(
          [&] { return plan_run(options_, files, context).serialised(); }, seconds, "mapping"));
    };
    try {
      return plan_within(2 * options_.search.seconds().value_or(longest_search_seconds) + margin_seconds);
    } catch (const SubprocessLost& error) {
      if (is_strict_) throw;
      context.failure = error.what();
    }
    return plan_within(margin_seconds);
  }

  /// Kept files hold the private values too, so that the line can be used as it is.
  static int show(const Launch& launch, PlanFiles& files) {
    int kept = 0;
    const auto keep = [&](const std::string& value) {
      std::string path = files.shared_path(fmt::format("value-{}", ++kept));
      files.write({{path, value}});
      return path;
    };
    const std::string line = files.are_kept() ? shown_line(launch, keep) : shown_line(launch);
    if (const std::string note = note_on_variables(launch.command); !files.are_kept() && !note.empty())
      say("note: " + note);
    write_output("", [&](std::ostream& out) { out << line << '\n'; });
    return 0;
  }

  [[noreturn]] void start(RunPlan& plan, PlanFiles& files) const {
    std::optional<BindTable> table;
    if (!plan.start.table.empty()) table = read_bind_table(plan.start.table);
    std::optional<Watch> watch;
    try {
      if (plan.watched) watch.emplace(Store(plan.store), plan.note, options_.launch);
    } catch (const InputError& error) {
      plan.go_unwatched(options_, error.what());
      if (is_strict_ && plan.is_declined) throw;
    }
    if (!plan.may_lack_mpi) {
      for (const std::string& remark : std::exchange(plan.remarks, {})) say(remark);
    }
    const Launch& launch = plan.start.launch;
    if (!watch && plan.start.files.empty()) exec_program(launch.command, launch.environment);
    const ExitStatus ended =
        watch ? watch->run(*plan.watched) : run_job(launch.command, launch.environment, {true});
    if (watch) {
      for (const std::string& line : watch->conclude(ended, began_, plan.remarks)) say(line);
    }
    finish(table, files, ended);
  }

  /// Nothing may be thrown from here, or the job would be started again.
  [[noreturn]] void finish(const std::optional<BindTable>& table, PlanFiles& files,
                           ExitStatus ended) const noexcept {
    if (table) {
      const Verification verification = compare_reports(files.shared_path(""), *table);
      for (const std::string& line : verification.lines) say(line);
      if (is_strict_ && !verification.all_as_planned && ended.exit_status == 0)
        ended.exit_status = failed_verification_status;
    }
    files.remove();
    exit_as(ended);
  }

  const std::chrono::steady_clock::time_point began_ = std::chrono::steady_clock::now();
  const std::int64_t start_ns_ =
      std::chrono::system_clock::now().time_since_epoch() / std::chrono::nanoseconds(1);
  RunOptions options_;
  bool is_dry_ = false;
  bool is_unwatched_ = false;
  bool is_strict_ = false;
  std::optional<std::string> keep_in_;
};

}  // namespace

Subcommand& run_command() {
  static RunCommand command;
  return command;
}

}  // namespace rankfit
