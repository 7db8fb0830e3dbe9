#include "launch/profiling/profiling.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <csignal>
#include <filesystem>

#include "core/io/output_file.hpp"
#include "core/parameter.hpp"
#include "core/process/environment.hpp"
#include "core/text.hpp"
#include "emitters/launcher_queries.hpp"
#include "launch/profiling/parts_folder.hpp"
#include "launch/profiling/preload.hpp"
#include "profiler/parts/parts.hpp"

namespace rankfit {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> save_profile(const PartsFolder& folder, const std::string& output,
                                      bool counters_were_chosen) {
  std::vector<std::string> report;
  if (counters_were_chosen) {
    for (const std::string& counter : folder.unavailable_counters())
      report.push_back("note: unavailable counter " + counter);
  }
  if (const std::optional<std::string> done = folder.assemble(output)) {
    report.push_back(*done);
  } else if (const std::optional<std::string> fault = folder.write_fault()) {
    report.push_back(fmt::format("warning: cannot write the profile {} ({}); the job was not affected",
                                 printable(output), *fault));
  } else {
    report.push_back(fmt::format(
        "error: no profile was written, and any earlier one stays: no rank loaded the profiler and started "
        "MPI (a program without MPI needs {}); if the job itself ran, link the program with MPI dynamically, "
        "and give its nodes, or its container, LD_PRELOAD, {} and the folders of rankfit and of {}",
        Parameter::collect, parts::folder_variable, quote(output)));
  }
  folder.remove();
  return report;
}

}  // namespace

ProfiledRun profile_job(const Command& command, const std::string& output, Profiling profiling) {
  std::vector<Variable>& settings = profiling.settings;
  if (is_standard_output(output))
    throw InputError({name_of(Parameter::output)}, "standard output belongs to the job", "name a file");
  require_writable(output);
  for (const std::string& word : command) {
    if (std::error_code ignored;
        fs::is_regular_file(word, ignored) && fs::equivalent(word, output, ignored)) {
      throw InputError({output}, "the profile would replace a file of the launch line",
                       fmt::format("name another file after {}", Parameter::output));
    }
  }
  if (!find_program(command.front())) {
    throw InputError({command.front()}, "there is no such program",
                     command.front().find('=') != std::string::npos ? "put 'env' in front of settings"
                                                                    : "give the launch line after '--'");
  }
  if (is_one_of_several_ranks()) {
    throw InputError({"profile"}, "the launcher has started it once for each rank",
                     "put it first, as in 'rankfit profile -- mpirun -n 8 ./app'");
  }
  const bool counters_were_chosen =
      std::ranges::count(settings, parts::counters_variable, &Variable::name) > 0;
  const PartsFolder folder = PartsFolder::create(output, command);
  settings.push_back({parts::folder_variable, folder.path()});
  if (profiling.hangs) settings.push_back({parts::hang_variable, fmt::to_string(profiling.hangs->seconds)});
  ProfiledRun run;
  try {
    const Launch launch = with_preload(
        {command, {}}, command,
        {.collectors = profiling.libraries, .variables = std::move(settings), .tools = profiling.tools});
    run.ended = profiling.hangs ? run_watched(launch, folder.path(), *profiling.hangs)
                                : run_job(launch.command, launch.environment);
  } catch (...) {
    folder.remove();
    throw;
  }
  std::signal(SIGXFSZ, SIG_IGN);  // a limit on file sizes must not change the status
  try {
    run.report = save_profile(folder, output, counters_were_chosen);
  } catch (const std::exception& error) {
    run.report = {fmt::format("warning: {}; the records are kept for 'rankfit assemble {} {} FILE'",
                              error.what(), printable(shell_word(folder.path())), Parameter::output)};
  }
  return run;
}

}  // namespace rankfit
