#include "profiler/runtime/resources/probe.hpp"

#include <fcntl.h>
#include <sched.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <string_view>
#include <vector>

#include "profiler/runtime/system/process.hpp"
#include "profiler/runtime/system/signal_lock.hpp"

namespace rankfit::runtime {
namespace {

struct ProbeLaunch {
  std::array<char*, 4> arguments;
  std::vector<char*> environment;
  int output;
};

/// A process that calls exec always signals its parent when it ends. So the probe is the child of this
/// intermediary, which shares our memory and ends without a signal.
int spawn_probe(void* data) {
  const ProbeLaunch& launch = *static_cast<ProbeLaunch*>(data);
  const int null = ::open("/dev/null", O_RDWR);
  const int output = ::fcntl(launch.output, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  if (::dup2(null, STDIN_FILENO) < 0 || ::dup2(null, STDERR_FILENO) < 0 || ::dup2(output, STDOUT_FILENO) < 0)
    return 1;
  pid_t probe = 0;
  if (::posix_spawn(&probe, launch.arguments[0], nullptr, nullptr, launch.arguments.data(),
                    launch.environment.data()) != 0)
    return 1;
  ::waitpid(probe, nullptr, 0);
  return 0;
}

}  // namespace

std::optional<std::string> run_probe(std::string question, std::string argument) {
  // ThreadSanitizer takes the intermediary for a fork, and would end the program at its next thread.
  if (has_thread_sanitizer()) return std::nullopt;
  std::string path = beside_runtime("rankfit-probe");
  ProbeLaunch launch{{path.data(), question.data(), argument.data(), nullptr}, {}, -1};
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!std::string_view(*entry).starts_with("LD_PRELOAD=")) launch.environment.push_back(*entry);
  }
  launch.environment.push_back(nullptr);
  std::vector<char> stack(std::size_t{1} << 15);
  launch.output = ::memfd_create("rankfit-probe", MFD_CLOEXEC);
  {
    const SignalsBlocked blocked;  // the program's handlers must not run in the intermediary
    const pid_t intermediary =
        ::clone(spawn_probe, stack.data() + stack.size(), CLONE_VM | CLONE_VFORK, &launch);
    if (intermediary > 0) ::waitpid(intermediary, nullptr, __WCLONE);
  }
  std::string answer = read_start("/proc/thread-self/fd/" + std::to_string(launch.output), SIZE_MAX);
  ::close(launch.output);
  // Its status is lost if the program ignores SIGCHLD, so the probe ends a whole answer with a zero byte.
  if (!answer.ends_with('\0')) return std::nullopt;
  answer.pop_back();
  return answer;
}

}  // namespace rankfit::runtime
