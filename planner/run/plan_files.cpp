#include "planner/run/plan_files.hpp"

#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <random>

#include "core/error.hpp"
#include "core/process/environment.hpp"

namespace rankfit {

PlanFiles::PlanFiles(const std::optional<std::string>& keep_in)
    : are_kept_(keep_in.has_value()), owner_(::getpid()) {
  std::error_code ignored;
  const bool is_writable = ::access(".", W_OK) == 0 || environment("HOME").empty();
  const std::filesystem::path base = std::filesystem::absolute(
      keep_in.value_or(is_writable ? "." : std::string(environment("HOME"))), ignored);
  std::random_device random;
  folder_ = (base / fmt::format("{}rankfit-{:08x}{:04x}", are_kept_ ? "" : ".", random(), owner_ & 0xffff))
                .lexically_normal();
  if (!are_kept_) memory_file_ = ::memfd_create("rankfit-placement", MFD_CLOEXEC);
}

std::string PlanFiles::local_path() const {
  return memory_file_ < 0 ? shared_path("placement") : fmt::format("/proc/{}/fd/{}", owner_, memory_file_);
}

void PlanFiles::write(const FileTexts& texts) {
  for (const auto& [path, text] : texts) {
    const auto earlier_action = std::signal(SIGXFSZ, SIG_IGN);
    if (path.starts_with(folder_) && !has_folder_) {
      std::error_code ignored;
      if (are_kept_)
        std::filesystem::create_directories(std::filesystem::path(folder_).parent_path(), ignored);
      has_folder_ = ::mkdir(folder_.c_str(), S_IRWXU) == 0;
    }
    const bool is_written = (has_folder_ || !path.starts_with(folder_)) &&
                            (path.ends_with('/') || std::ofstream(path) << text << std::flush);
    const int error = errno;
    std::signal(SIGXFSZ, earlier_action);
    if (!is_written)
      throw InputError({path}, fmt::format("cannot write it ({})", std::strerror(error)),
                       "work in a folder with room");
  }
}

void PlanFiles::remove() {
  std::error_code ignored;
  if (has_folder_ && !are_kept_) std::filesystem::remove_all(folder_, ignored);
  if (memory_file_ >= 0) ::close(memory_file_);
  has_folder_ = false;
  memory_file_ = -1;
}

}  // namespace rankfit
