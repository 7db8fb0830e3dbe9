#include "profiler/runtime/recording.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <thread>

#include "profiler/parts/parts.hpp"

namespace rankfit::runtime {
namespace {

/// Absolute, since the program may change its directory; empty if the variable is.
std::string path_in(const char* variable) {
  const char* value = std::getenv(variable);
  if (value == nullptr || *value == '\0') return "";
  std::array<char, PATH_MAX> directory{};
  if (*value == '/' || ::getcwd(directory.data(), directory.size()) == nullptr) return value;
  return std::string(directory.data()) + "/" + value;
}

/// MPI_Finalize need not wait for the other ranks, and a shared file system may show their files late.
parts::World await_parts(const std::string& folder, const std::string& name, std::uint32_t ranks) {
  parts::World found;
  for (auto pause = std::chrono::milliseconds(10); pause < std::chrono::seconds(3); pause *= 2) {
    for (parts::World& world : parts::find_worlds(folder)) {
      if (world.name == name && world.ranks == ranks) found = std::move(world);
    }
    if (found.finished == ranks) break;
    std::this_thread::sleep_for(pause);
  }
  return found;
}

}  // namespace

bool Recording::is_wanted() {
  return !path_in(parts::folder_variable).empty() || !path_in(parts::output_variable).empty();
}

void Recording::report_misfit(const std::string& mpi_library) {
  if (!path_in(parts::folder_variable).empty() || !is_first_by({"PMIX_RANK", "PMI_RANK", "SLURM_PROCID"}))
    return;
  std::fprintf(stderr,
               "rankfit: warning: no profile, as the preloaded runtime does not fit this MPI library (%s)\n",
               mpi_library.c_str());
}

Recording::Recording(int rank, int ranks, const std::string& mpi_library)
    : ranks_(ranks),
      folder_(path_in(parts::folder_variable)),
      world_(launch_name()),
      facts_(rank, mpi_library) {
  if (folder_.empty()) {
    output_ = path_in(parts::output_variable);
    folder_ = output_ + ".parts";
    if (struct stat earlier{}; ::stat(output_.c_str(), &earlier) == 0 && !S_ISREG(earlier.st_mode)) {
      error_ = EINVAL;  // renaming would replace the device or pipe
    } else if (::mkdir(folder_.c_str(), 0777) != 0 && errno != EEXIST) {
      error_ = errno;
    }
    if (error_ != 0 && rank == 0) warn(error_ == EINVAL ? "it is not a regular file" : std::strerror(error_));
    ::unlink(part_path().c_str());  // left by an earlier job that died
  } else {
    // A job script may launch several times, and not every launcher names its launches.
    const std::string name = world_;
    for (int run = 2; ::access(part_path().c_str(), F_OK) == 0; ++run)
      world_ = name + "-run" + std::to_string(run);
  }
  path_ = part_path();
  draft_ = path_ + ".draft";
}

std::string Recording::part_path() const {
  return folder_ + "/" + parts::file_name(world_, ranks_, facts_.rank);
}

void Recording::warn(const char* cause) const {
  std::fprintf(stderr, "rankfit: warning: cannot write the profile %s (%s); the job is not affected\n",
               output_.c_str(), cause);
}

void Recording::save(bool complete) noexcept {
  if (error_ != 0) return;
  PartFile file(draft_, path_);
  write_records(file, facts_, complete);
  error_ = file.commit();
  if (error_ != 0 && facts_.rank == 0 && !output_.empty()) warn(std::strerror(error_));
}

void Recording::join_if_responsible() const {
  if (output_.empty() || facts_.rank != 0) return;
  if (error_ == 0) {
    const parts::World world = await_parts(folder_, world_, ranks_);
    const std::string draft = path_ + ".joined";
    PartFile file(draft, output_);
    parts::write_profile(world, {}, [&](std::string_view text) { file << text; });
    if (const int error = file.commit(); error != 0) warn(std::strerror(error));
  }
  parts::remove_parts(folder_, world_);
}

}  // namespace rankfit::runtime
