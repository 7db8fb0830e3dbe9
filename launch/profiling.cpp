#include "launch/profiling.hpp"

#include <fmt/format.h>

#include <cstring>
#include <filesystem>
#include <ostream>

#include "core/output_file.hpp"
#include "core/text.hpp"
#include "launch/preload.hpp"
#include "profiler/parts/parts.hpp"

namespace rankfit {
namespace {

namespace fs = std::filesystem;

/// Beside the profile, since that is a place which the user expects the job's nodes to reach.
std::string make_parts_folder(const std::string& output) {
  std::error_code ignored;
  const fs::path place = output.starts_with("/dev/") || fs::is_other(output, ignored)
                             ? fs::current_path()
                             : fs::absolute(output).parent_path();
  std::string folder = place / "rankfit-parts-XXXXXX";
  if (::mkdtemp(folder.data()) == nullptr) {
    throw InputError({place}, fmt::format("cannot make a folder here ({})", std::strerror(errno)),
                     "put the profile elsewhere with -o");
  }
  return folder;
}

std::string save_profile(const std::string& folder, const Command& command, const std::string& output) {
  const std::vector<parts::World> worlds = parts::find_worlds(folder);
  if (worlds.empty()) {
    parts::remove_parts(folder);
    return fmt::format(
        "error: no profile was written, and any earlier one stays, because no rank left a record; check that "
        "the program reaches "
        "MPI_Finalize, "
        "that it links MPI dynamically, and that its nodes see rankfit and the folder of {}",
        quote(output));
  }
  const parts::World& world = worlds.front();
  parts::Context context{command, {}};
  if (worlds.size() > 1)
    context.unrecorded.push_back(fmt::format("{} shorter MPI runs of the same command", worlds.size() - 1));
  write_output(output, [&](std::ostream& out) {
    parts::write_profile(world, context, [&](std::string_view text) { out << text; });
  });
  parts::remove_parts(folder);
  const std::string state = world.finished == world.ranks
                                ? ""
                                : fmt::format("; it is partial: {} of them finished", world.finished);
  return fmt::format("wrote {} ({} ranks{})", printable(output), world.ranks, state);
}

}  // namespace

ProfiledRun profile_job(const Command& command, const std::string& output) {
  if (is_standard_output(output))
    throw InputError({"-o"}, "standard output belongs to the job", "name a file");
  require_writable(output);
  for (const std::string& word : command) {
    if (std::error_code ignored;
        fs::is_regular_file(word, ignored) && fs::equivalent(word, output, ignored)) {
      throw InputError({output}, "the profile would replace a file of the launch line",
                       "name another file after -o");
    }
  }
  if (!find_program(command.front())) {
    throw InputError({command.front()}, "there is no such program",
                     command.front().find('=') != std::string::npos ? "put 'env' in front of settings"
                                                                    : "give the launch line after '--'");
  }
  const std::string folder = make_parts_folder(output);
  ProfiledRun run;
  try {
    const Launch launch = with_runtime(command, {{parts::folder_variable, folder}});
    run.ending = run_job(launch.command, launch.environment);
  } catch (...) {
    parts::remove_parts(folder);
    throw;
  }
  try {
    run.report = save_profile(folder, command, output);
  } catch (const std::exception& error) {
    run.report = fmt::format("error: {}; the ranks' records are kept in {}", error.what(), printable(folder));
  }
  return run;
}

}  // namespace rankfit
