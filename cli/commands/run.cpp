#include "launch/run.hpp"

#include <fmt/format.h>

#include <stdexcept>

#include "cli/command_line.hpp"
#include "cli/options/plan_flags.hpp"
#include "core/io/output_file.hpp"
#include "core/parameter.hpp"
#include "core/text.hpp"
#include "emitters/line/shown_line.hpp"
#include "launch/job_process.hpp"
#include "report/text/map_summary.hpp"

namespace rankfit {
namespace {

class RunCommand final : public Subcommand {
  std::vector<Argument> arguments() override {
    return flags_.arguments(
        "", {{"--verify", "",
              "Ask each rank where it runs, as MPI starts and ends, and compare that with the plan",
              &mode_.verifies},
             {"--dry-run", "", "Print the command, and do not start it", &mode_.is_dry},
             {"--strict", "", "Stop with an error where the command would be run as typed", &mode_.is_strict},
             {"--force", "", "Use the placement even without a gain; with --bind, also over your own binding",
              &forces_},
             {"--keep-binding", "", "Leave the CPUs as typed, even if threads took turns beside idle ones",
              &keeps_binding_},
             {"--no-watch", "", "Preload no profiler, and keep the run out of the history", &is_unwatched_},
             {"--keep-files", "FOLDER", "Write the launcher's files there, and leave them", &keep_in_,
              Argument::Role::output_name},
             {"-v,--verbose", "", "Print the whole summary of the mapping", &is_verbose_},
             {"--trial", "FILE",
              "Follow this trial's result, or 'none'; by default INPUT.trial, if there is one", &trial_}});
  }

  /// This runs in the planner's process, since a file that a flag names may crash its reader.
  RunOptions parsed() const {
    RunOptions options = flags_.parse_job();
    options.wants_files = keep_in_.has_value();
    options.verifies = mode_.verifies;
    options.forces = forces_;
    options.mends_binding = !keeps_binding_;
    options.follows_trial = lowercase(trial_.value_or("")) != "none";
    options.trial_file = trial_;
    try {
      flags_.parse_plan(options);
    } catch (const InputError& error) {
      options.fault = error.what();
    }
    options.plan.machine.may_reach_hosts = !mode_.is_dry || options.wants_files;
    return options;
  }

  RunContext with_viewer(RunContext context) const {
    if (is_verbose_)
      context.show = [this](const JobLayout& layout, const Plan& plan) {
        fmt::print(stderr, "{}", summarise(layout, plan, flags_.devices));
      };
    return context;
  }

  int run() override {
    const Command typed = flags_.typed_line();
    PlanFiles files(keep_in_);
    // Whatever throws here does so before the job has started.
    try {
      mode_.watches = !is_unwatched_;
      mode_.time_limit = flags_.search.time_limit();
      const RunPlanning planning{
          [&](RunContext context) { return plan_run(parsed(), files, with_viewer(std::move(context))); },
          [&](RunPlan begun, const std::function<std::string()>& await_processes) {
            return complete_plan(parsed(), std::move(begun), with_viewer({}), await_processes);
          }};
      PreparedRun run = prepare_run(planning, files, mode_);
      const RunPlan& plan = run.plan;
      if (mode_.is_strict && plan.is_declined) throw std::runtime_error(plan.note.run.reason);
      if (!mode_.is_dry || files.are_kept()) files.write(plan.start.files);
      if (!mode_.is_dry) carry_out(std::move(run), planning, files, typed, mode_);
      if (!plan.binding_remark.empty()) say(plan.binding_remark);
      for (const std::string& remark : plan.remarks) say(remark);
      if (!files.are_kept() && !plan.start.files.empty())
        say("note: the files that the command names exist only in a real run, or with --keep-files");
      return show(plan.start.launch, files);
    } catch (const std::exception& error) {
      say(mode_.is_strict ? fmt::format("not starting the job: {}", error.what())
                          : as_typed_remark(flags_.lost_if_declined(), error.what()));
    }
    if (mode_.is_strict) return bad_input_status;
    if (mode_.is_dry) return show({typed, {}}, files);
    files.remove();
    exec_program(typed, {});
  }

  static int show(const Launch& launch, PlanFiles& files) {
    const std::string line = dry_run_line(launch, files);
    if (const std::string note = note_on_variables(launch.command); !files.are_kept() && !note.empty())
      say("note: " + note);
    write_output("", [&](std::ostream& out) { out << line << '\n'; });
    return 0;
  }

  RunFlags flags_;
  RunMode mode_;
  bool forces_ = false;
  bool keeps_binding_ = false;
  bool is_unwatched_ = false;
  bool is_verbose_ = false;
  std::optional<std::string> trial_;
  std::optional<std::string> keep_in_;
};

}  // namespace

Subcommand& run_command() {
  static RunCommand command;
  return command;
}

}  // namespace rankfit
