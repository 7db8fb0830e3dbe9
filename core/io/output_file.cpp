#include "core/io/output_file.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <iostream>

#include "core/error.hpp"
#include "core/parameter.hpp"

namespace rankfit {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail(const std::string& path, int error) {
  throw InputError({path}, fmt::format("cannot write it ({})", std::strerror(error)),
                   "name a file in a folder that exists, that you may write to and that has room");
}

/// Devices and pipes cannot be replaced by renaming, and neither can /dev/stdout and its kin.
bool is_stream(const std::string& path) {
  std::error_code ignored;
  return fs::is_other(path, ignored) || path.starts_with("/dev/std") || path.starts_with("/dev/fd/");
}

/// A hidden file beside the target, which takes its place on `commit` and is removed otherwise.
class Draft {
 public:
  explicit Draft(const std::string& path) : path_(path) {
    std::error_code error;
    target_ = fs::weakly_canonical(path, error);  // so that a symbolic link keeps pointing at the result
    if (error) fail(path, error.value());
    if (fs::is_directory(target_, error) || !target_.has_filename()) fail(path, EISDIR);
    if (::access(target_.c_str(), W_OK) != 0 && errno != ENOENT) fail(path, errno);
    name_ = target_.parent_path() / ".rankfit-XXXXXX";
    descriptor_ = ::mkstemp(name_.data());
    if (descriptor_ < 0) fail(path, errno);
    on_size_limit_ = std::signal(SIGXFSZ, SIG_IGN);  // which would end us with the draft still there
  }
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft() {
    std::signal(SIGXFSZ, on_size_limit_);
    ::close(descriptor_);
    if (!name_.empty()) ::unlink(name_.c_str());
  }

  const std::string& name() const { return name_; }

  void commit(Readers readers) {
    if (readers == Readers::by_umask) ::fchmod(descriptor_, final_mode());  // some file systems have no modes
    if (::fsync(descriptor_) != 0 || ::rename(name_.c_str(), target_.c_str()) != 0) fail(path_, errno);
    name_.clear();
  }

 private:
  mode_t final_mode() const {
    struct stat earlier {};
    if (::stat(target_.c_str(), &earlier) == 0) return earlier.st_mode & 0777;
    const mode_t mask = ::umask(0);
    ::umask(mask);
    return 0666 & ~mask;
  }

  std::string path_;
  fs::path target_;
  std::string name_;
  int descriptor_ = -1;
  void (*on_size_limit_)(int) = nullptr;
};

void write_to(std::ostream& out, const std::string& path, const std::function<void(std::ostream&)>& write) {
  if (out) write(out);
  if (!out.flush()) fail(path, errno);
}

}  // namespace

bool is_standard_output(const std::string& path) { return path.empty() || path == "-"; }

void require_writable(const std::string& path) {
  if (is_standard_output(path)) return;
  if (!is_stream(path)) {
    const Draft trial(path);
  } else if (::access(path.c_str(), W_OK) != 0) {
    fail(path, errno);
  }
}

void check_output(const std::string& output, const std::vector<std::optional<std::string>>& inputs) {
  require_writable(output);
  for (const std::optional<std::string>& input : inputs) {
    std::error_code ignored;
    if (input && std::filesystem::is_regular_file(output, ignored) &&
        std::filesystem::equivalent(output, *input, ignored)) {
      throw InputError({output}, "the output would replace an input",
                       fmt::format("name another file after {}", Parameter::output));
    }
  }
}

void write_output(const std::string& path, const std::function<void(std::ostream&)>& write, Readers readers) {
  if (is_standard_output(path)) {
    write_to(std::cout, "standard output", write);
  } else if (is_stream(path)) {
    std::ofstream out(path, std::ios::app);
    write_to(out, path, write);
  } else {
    Draft draft(path);
    std::ofstream out(draft.name());
    write_to(out, path, write);
    draft.commit(readers);
  }
}

}  // namespace rankfit
