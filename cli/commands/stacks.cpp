#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>
#include <filesystem>

#include "analysis/run_input.hpp"
#include "cli/options/search_flags.hpp"
#include "cli/subcommand.hpp"
#include "core/io/output_file.hpp"
#include "core/text.hpp"
#include "launch/profiling/job_folders.hpp"
#include "planner/store/store.hpp"
#include "profiler/parts/parts.hpp"
#include "report/json/json_output.hpp"
#include "report/json/stacks_json.hpp"
#include "report/text/stacks_text.hpp"

namespace rankfit {
namespace {

struct StacksFormat {
  std::string_view name;
  void (*write)(std::ostream& out, const RunData& run);
};
constexpr std::array stacks_formats{
    StacksFormat{"text", write_stacks_text}, StacksFormat{"dot", write_stacks_dot},
    StacksFormat{"json",
                 [](std::ostream& out, const RunData& run) { print_json(out, stacks_as_json(run)); }}};

class StacksCommand final : public Subcommand {
  std::vector<Argument> arguments() override {
    return {{"job", "FILE",
             "The profile that the job is to leave, or has left after a hang, or the job's folder; by "
             "default the only job here",
             &job_},
            {"--snapshots", "N", "How many to take of each thread, 0.1 s apart", &snapshots_},
            {"--timeout", "SECONDS", "How long to wait for the last rank; by default about 15", &timeout_},
            choice("--format", stacks_formats, "", &format_),
            {"--json", "", "The same as --format json", &json_},
            output_argument("Instead of standard output", &output_)};
  }

  RunData take() const {
    StackRequest request{parse_number(snapshots_, 1, parts::most_snapshots, "count", {"--snapshots"})};
    if (timeout_) request.seconds = parse_time(*timeout_, 0.1, "--timeout");
    const std::string job = job_.value_or(".");
    std::vector<std::string> folders = job_folders(job);
    if (folders.empty() && !job_) folders = job_folders(Store::of_user().folder() / "");
    if (folders.size() > 1) {
      throw InputError({job}, "there are the folders of several jobs",
                       printable(fmt::format("name one of: {}", fmt::join(folders, " "))));
    }
    if (folders.size() == 1) {
      if (const std::optional<StackAnswers> answers = request_stacks(folders.front(), request))
        return stacks_in(*answers);
      throw InputError(
          {folders.front()}, "no rank answers",
          "ask once MPI_Init has returned; if the job has died, run 'rankfit assemble' on this folder");
    }
    if (std::error_code ignored; !std::filesystem::is_regular_file(job, ignored))
      throw InputError(
          {job}, "no profiled job is running here",
          "name the file that follows -o in its 'rankfit profile', or the store of its 'rankfit run'");
    RunData run = read_profiled_run(job);
    if (run.stacks.empty())
      throw InputError({job}, "the job has ended, and its profile has no stacks",
                       "ask while it runs, or record it with --hang-timeout");
    return run;
  }

  int run() override {
    const StacksFormat format =
        find_by_name(stacks_formats, json_ ? "json" : format_, "format", {"--format"});
    check_output(output_, {job_});
    const RunData run = take();
    write_output(output_, [&](std::ostream& out) { format.write(out, run); });
    for (const std::string& note : run.notes) print_notes({printable(note)});
    return 0;
  }

  std::optional<std::string> job_;
  std::string snapshots_ = "3";
  std::optional<std::string> timeout_;
  std::string format_ = "text";
  bool json_ = false;
  std::string output_;
};

}  // namespace

Subcommand& stacks_command() {
  static StacksCommand command;
  return command;
}

}  // namespace rankfit
