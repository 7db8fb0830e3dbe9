#include "launch/profiling/parts_folder.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <functional>
#include <sstream>

#include "core/io/output_file.hpp"
#include "core/parameter.hpp"
#include "core/text.hpp"
#include "launch/profiling/hang_watcher.hpp"
#include "profiler/format/details.hpp"
#include "profiler/format/symbols/code_paths.hpp"
#include "profiler/parts/parts.hpp"
#include "profiler/parts/variable_values.hpp"

namespace rankfit {

namespace fs = std::filesystem;

namespace {

/// Returns whether the file has any.
bool add_paths_of(const std::string& file, CodePaths& paths) {
  LineReader lines(file);
  return read_code_paths(lines, paths);
}

/// Those of a hang, and the names of the addresses, which only this machine may be able to find.
std::string records_for(const std::string& folder, const parts::World& world) {
  std::ostringstream records;
  const std::string hang = hang_file(folder, world);
  if (std::ifstream file(hang); file) records << file.rdbuf();
  try {
    CodePaths paths;
    if (fs::exists(hang)) add_paths_of(hang, paths);
    for (const auto& part : world.paths) {
      if (!add_paths_of(part.second, paths)) break;  // all ranks have the same collectors
    }
    return records.str() + paths.resolve();
  } catch (const std::exception&) {
    return records.str();  // a reader looks the names up itself
  }
}

}  // namespace

PartsFolder PartsFolder::create(const std::string& output, const Command& launch) {
  constexpr std::size_t longest_stem = 200;
  std::error_code ignored;
  const bool is_stream =
      output.starts_with("/dev/std") || output.starts_with("/dev/fd/") || fs::is_other(output, ignored);
  const fs::path beside = fs::absolute(is_stream ? "rankfit.profile" : output);
  std::string path = beside.parent_path() / fmt::format("{:.{}}{}-XXXXXX", beside.filename().string(),
                                                        longest_stem, parts::folder_suffix);
  if (::mkdtemp(path.data()) == nullptr) {
    throw InputError({beside.parent_path()},
                     fmt::format("cannot make a folder here ({})", std::strerror(errno)),
                     fmt::format("put the profile elsewhere with {}", Parameter::output));
  }
  PartsFolder folder(path);
  try {
    folder.prepare(launch);
  } catch (const InputError&) {
    folder.remove();
    throw;
  }
  return folder;
}

void PartsFolder::prepare(const Command& launch) const {
  write_output(launch_file(), [&](std::ostream& out) {
    for (const std::string& word : parts::without_private_values(launch)) out << word << '\0';
  });
  // A shared file system would remember for a while that it was missing.
  std::ofstream(parts::request_path(path_)).close();
}

std::string PartsFolder::intended_output() const {
  std::error_code error;
  const fs::path folder = fs::canonical(path_, error);
  if (error) throw InputError({path_}, fmt::format("cannot open it ({})", error.message()), "check the path");
  const std::size_t suffix = folder.filename().string().rfind(parts::folder_suffix);
  if (suffix == std::string::npos)
    throw InputError({path_}, "this is not named like a job's folder",
                     fmt::format("name the profile with {}", Parameter::output));
  return fs::proximate(folder.parent_path()) / folder.filename().string().substr(0, suffix);
}

std::optional<std::string> PartsFolder::assemble(const std::string& output, Placing placing) const {
  std::vector<parts::World> worlds = parts::find_worlds(path_);
  if (worlds.empty()) return std::nullopt;
  std::stable_partition(worlds.begin(), worlds.end(),
                        [&](const parts::World& one) { return fs::exists(hang_file(path_, one)); });
  // The other processes of an MPI job are its script's helpers.
  if (!worlds.front().is_non_mpi()) std::erase_if(worlds, std::mem_fn(&parts::World::is_non_mpi));
  const parts::World& world = worlds.front();
  parts::Context context{.records = records_for(path_, world), .was_mapped = placing == Placing::mapped};
  std::ifstream launch(launch_file());
  for (std::string word; std::getline(launch, word, '\0');) context.launch.push_back(word);
  const std::string_view runs = world.is_non_mpi() ? "processes" : "MPI runs";
  if (worlds.size() > 1)
    context.unrecorded.push_back(fmt::format("shorter {} of the same command ({})", runs, worlds.size() - 1));
  const std::string destination = parts::destination(output, world);
  write_output(destination, [&](std::ostream& out) {
    parts::write_profile(world, context, [&](std::string_view text) { out << text; });
  });
  parts::remove_files(path_, world.name);
  if (worlds.size() == 1) remove();
  std::string report =
      fmt::format("wrote {} ({})", printable(destination),
                  world.is_non_mpi() ? "a process without MPI" : counted(world.ranks, "rank"));
  if (!world.is_complete() && world.is_non_mpi()) {
    report += "; it is partial, as the process was killed";
  } else if (!world.is_complete()) {
    report += "; it is partial, as not every rank reached MPI_Finalize";
    if (const std::size_t silent = world.ranks - world.paths.size(); silent > 0)
      report += fmt::format("; {} left no record", silent);
    if (world.killed > 0)
      report += fmt::format("; {} lost what they counted after their last snapshot", world.killed);
  }
  if (world.finished == world.paths.size() && !world.is_complete()) {
    report += fmt::format("; those lacked the profiler or this folder: give them LD_PRELOAD and {}",
                          parts::folder_variable);
  }
  if (worlds.size() > 1) {
    report += fmt::format("; it holds only the longest of {} {}", worlds.size(), runs);
    if (world.ranks == 1 && !world.is_non_mpi())
      report += ": does the launcher belong to the program's MPI library?";
  }
  if (destination != output) report += fmt::format("; the earlier {} is kept", printable(output));
  return report;
}

std::optional<std::string> PartsFolder::write_fault() const {
  const std::string trial = path_ + "/trial";
  const bool works = static_cast<bool>(std::ofstream(trial) << std::string(4096, ' ') << std::flush);
  const int error = errno;
  ::unlink(trial.c_str());
  return works ? std::nullopt : std::optional<std::string>(std::strerror(error));
}

std::vector<std::string> PartsFolder::unavailable_counters() const {
  std::vector<std::string> found;
  const std::vector<parts::World> worlds = parts::find_worlds(path_);
  if (worlds.empty()) return found;
  LineReader lines(worlds.front().paths.begin()->second);
  for (const CounterReading& counter : read_counters(lines)) {
    if (counter.fault) found.push_back(printable(counter.name + ": " + *counter.fault));
  }
  return found;
}

void PartsFolder::remove() const {
  ::unlink(launch_file().c_str());
  parts::remove_parts(path_);
}

}  // namespace rankfit
