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

struct Errand {
  std::array<char*, 4> arguments;
  std::vector<char*> environment;
  int output;
};

/// A process that calls exec always signals its parent when it ends. So the probe is the child of this
/// go-between, which shares our memory and ends without a signal.
int run_errand(void* data) {
  const Errand& errand = *static_cast<Errand*>(data);
  const int null = ::open("/dev/null", O_RDWR);
  const int output = ::fcntl(errand.output, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  if (::dup2(null, STDIN_FILENO) < 0 || ::dup2(null, STDERR_FILENO) < 0 || ::dup2(output, STDOUT_FILENO) < 0)
    return 1;
  pid_t probe = 0;
  if (::posix_spawn(&probe, errand.arguments[0], nullptr, nullptr, errand.arguments.data(),
                    errand.environment.data()) != 0)
    return 1;
  ::waitpid(probe, nullptr, 0);
  return 0;
}

}  // namespace

std::optional<std::string> ask_probe(std::string question, std::string argument) {
  // ThreadSanitizer takes the go-between for a fork, and would end the program at its next thread.
  if (has_thread_sanitizer()) return std::nullopt;
  std::string path = beside_runtime("rankfit-probe");
  Errand errand{{path.data(), question.data(), argument.data(), nullptr}, {}, -1};
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!std::string_view(*entry).starts_with("LD_PRELOAD=")) errand.environment.push_back(*entry);
  }
  errand.environment.push_back(nullptr);
  std::vector<char> stack(std::size_t{1} << 15);
  errand.output = ::memfd_create("rankfit-probe", MFD_CLOEXEC);
  {
    const SignalsBlocked blocked;  // the program's handlers must not run in the go-between
    const pid_t go_between =
        ::clone(run_errand, stack.data() + stack.size(), CLONE_VM | CLONE_VFORK, &errand);
    if (go_between > 0) ::waitpid(go_between, nullptr, __WCLONE);
  }
  std::string answer = read_start("/proc/thread-self/fd/" + std::to_string(errand.output), SIZE_MAX);
  ::close(errand.output);
  // Its status is lost if the program ignores SIGCHLD, so the probe ends a whole answer with a zero byte.
  if (!answer.ends_with('\0')) return std::nullopt;
  answer.pop_back();
  return answer;
}

}  // namespace rankfit::runtime
