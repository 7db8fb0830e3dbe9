#include "core/process/environment.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <pwd.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <cstdlib>

#include "core/text.hpp"

namespace rankfit {

std::string_view environment(const std::string& name) {
  const char* value = std::getenv(name.c_str());
  return value == nullptr ? "" : value;
}

std::string this_host_name() {
  std::array<char, HOST_NAME_MAX + 1> name{};
  ::gethostname(name.data(), HOST_NAME_MAX);
  return name.data();
}

std::string user_name(unsigned user) {
  const passwd* entry = ::getpwuid(user);
  return entry != nullptr ? entry->pw_name : std::to_string(user);
}

static bool is_program(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::is_regular_file(path, ignored) && ::access(path.c_str(), X_OK) == 0;
}

std::optional<std::string> find_program(const std::string& word) {
  if (word.find('/') != std::string::npos) return is_program(word) ? std::optional(word) : std::nullopt;
  const char* path = std::getenv("PATH");
  for (const std::string_view folder : split(path == nullptr ? "/bin:/usr/bin" : path, ':')) {
    if (std::string file = fmt::format("{}/{}", folder.empty() ? "." : folder, word); is_program(file))
      return file;
  }
  return std::nullopt;
}

void reserve_standard_streams() {
  // Reading the input or writing a result must still fail; only messages may go nowhere.
  for (const auto& [stream, mode] :
       {std::pair(STDIN_FILENO, O_WRONLY), {STDOUT_FILENO, O_RDONLY}, {STDERR_FILENO, O_WRONLY}}) {
    if (::fcntl(stream, F_GETFD) < 0) ::open("/dev/null", mode | O_CLOEXEC);
  }
}

std::filesystem::path own_path() { return std::filesystem::canonical("/proc/self/exe"); }

std::filesystem::path install_prefix() { return own_path().parent_path().parent_path(); }

}  // namespace rankfit
