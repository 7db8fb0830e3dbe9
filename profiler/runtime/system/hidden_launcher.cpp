// A script gets the preload through its environment, but a launcher inside it need not pass that on to other
// hosts. So a launcher that finds itself with the preload asks rankfit for the options that do, and starts
// again with them. If anything goes wrong, it just goes on.

#include <fcntl.h>
#include <spawn.h>
#include <sys/auxv.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <string>
#include <string_view>
#include <vector>

#include "profiler/parts/parts.hpp"
#include "profiler/runtime/system/loaded_objects.hpp"
#include "profiler/runtime/system/process.hpp"

namespace rankfit::runtime {
namespace {

bool is_launcher(std::string_view path) {
  path.remove_prefix(path.rfind('/') + 1);
  path = path.substr(0, path.find('.'));
  return path == "mpirun" || path == "mpiexec" || path == "srun";
}

/// What the command prints, if it succeeds without our libraries.
std::string output_of(std::vector<char*> command) {
  std::string preload = "LD_PRELOAD=" + split_preload().others;
  std::vector<char*> variables{preload.data()};
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!std::string_view(*entry).starts_with("LD_PRELOAD=")) variables.push_back(*entry);
  }
  variables.push_back(nullptr);
  command.push_back(nullptr);

  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) return "";
  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  ::posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  for (const int stream : {STDIN_FILENO, STDERR_FILENO})
    ::posix_spawn_file_actions_addopen(&actions, stream, "/dev/null", O_RDWR, 0);
  pid_t child = 0;
  const bool has_started =
      ::posix_spawn(&child, command.front(), &actions, nullptr, command.data(), variables.data()) == 0;
  ::posix_spawn_file_actions_destroy(&actions);
  ::close(ends[1]);
  std::string text;
  std::array<char, 4096> buffer{};
  for (ssize_t size = 0; (size = ::read(ends[0], buffer.data(), buffer.size())) > 0;)
    text.append(buffer.data(), size);
  ::close(ends[0]);
  int status = 1;
  return has_started && ::waitpid(child, &status, 0) == child && status == 0 ? text : "";
}

[[gnu::constructor]] void forward_preload(int count, char** words) {
  if (count == 0 || !is_launcher(words[0])) return;
  std::string rankfit = environment(parts::forward_variable);
  if (rankfit.empty()) return;
  ::unsetenv(parts::forward_variable);

  char* const path = at<char>(::getauxval(AT_EXECFN));
  std::array<std::string, 3> question{"forward", split_preload().ours, "--"};
  std::vector<char*> command{rankfit.data(), question[0].data(), question[1].data(), question[2].data(),
                             path};
  command.insert(command.end(), words + 1, words + count);
  std::string answer = output_of(std::move(command));
  std::vector<char*> line;
  for (std::size_t start = 0; start < answer.size(); start = answer.find('\0', start) + 1) {
    if (!answer.ends_with('\0')) return;
    line.push_back(&answer[start]);
  }
  if (line.empty()) return;
  line.front() = words[0];
  line.push_back(nullptr);
  ::execv(path, line.data());
}

}  // namespace
}  // namespace rankfit::runtime
