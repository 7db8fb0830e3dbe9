#include "core/process/subprocess.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cmath>
#include <csignal>
#include <cstring>
#include <system_error>
#include <utility>

namespace rankfit {
namespace {

constexpr int failed_work_status = 1;
constexpr int no_memory_status = 2;
constexpr int abandoned_status = 3;

int pipe_to_parent = -1;

[[noreturn]] void report(std::string_view text, int status) {
  std::FILE* out = ::fdopen(pipe_to_parent, "w");
  const bool is_sent =
      out != nullptr && std::fwrite(text.data(), 1, text.size(), out) == text.size() && std::fflush(out) == 0;
  ::_exit(is_sent ? status : failed_work_status);
}

[[noreturn]] void work_and_report(const std::function<std::string()>& work, double most_seconds, int pipe) {
  pipe_to_parent = pipe;
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  const rlimit no_core{0, 0};
  ::setrlimit(RLIMIT_CORE, &no_core);
  // The standard input and output are the job's.
  const int nothing = ::open("/dev/null", O_RDWR | O_CLOEXEC);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO}) {
    if (stream != pipe) ::dup2(nothing, stream);
  }
  sigset_t alarm;
  ::sigemptyset(&alarm);
  ::sigaddset(&alarm, SIGALRM);
  ::sigprocmask(SIG_UNBLOCK, &alarm, nullptr);
  std::signal(SIGALRM, SIG_DFL);
  std::signal(SIGCHLD, SIG_DFL);
  ::alarm(static_cast<unsigned>(std::ceil(most_seconds)));

  int status = 0;
  std::string result;
  try {
    result = work();
  } catch (const std::bad_alloc&) {
    status = no_memory_status;
  } catch (const std::exception& error) {
    std::tie(status, result) = std::pair(failed_work_status, error.what());
  }
  report(result, status);
}

}  // namespace

Subprocess::Subprocess(const std::function<std::string()>& work, double most_seconds, std::string_view what)
    : most_seconds_(most_seconds), what_(what) {
  std::array<int, 2> ends{};
  process_ = ::pipe2(ends.data(), O_CLOEXEC) == 0 ? ::fork() : -1;
  if (process_ < 0) throw std::system_error(errno, std::generic_category(), "cannot start a process");
  if (process_ == 0) work_and_report(work, most_seconds, ends[1]);
  ::close(ends[1]);
  pipe_ = ends[0];
}

Subprocess::~Subprocess() {
  ::close(pipe_);
  // Its number is still its own only while it can be waited for.
  if (process_ < 0 || ::waitpid(process_, nullptr, WNOHANG) != 0) return;
  ::kill(process_, SIGKILL);
  ::waitpid(process_, nullptr, 0);
}

bool Subprocess::has_ended() const {
  pollfd output{pipe_, POLLIN, 0};
  return ::poll(&output, 1, 0) > 0;
}

std::string Subprocess::result() {
  std::string result;
  std::array<char, 65536> buffer{};
  for (ssize_t size = 0; (size = ::read(pipe_, buffer.data(), buffer.size())) > 0;)
    result.append(buffer.data(), size);
  int status = 0;
  if (::waitpid(std::exchange(process_, -1), &status, 0) < 0)
    throw SubprocessLost(fmt::format("{} has ended unseen", what_));
  if (WIFSIGNALED(status)) {
    throw SubprocessLost(
        WTERMSIG(status) == SIGALRM
            ? fmt::format("{} took more than {:.0f} s", what_, std::ceil(most_seconds_))
            : fmt::format("{} ended with the signal '{}'", what_, ::strsignal(WTERMSIG(status))));
  }
  if (WEXITSTATUS(status) == no_memory_status)
    throw SubprocessLost(fmt::format("{} ran out of memory", what_));
  if (WEXITSTATUS(status) == abandoned_status) throw SubprocessLost(result);
  if (WEXITSTATUS(status) != 0) throw std::runtime_error(result);
  return result;
}

std::string run_in_subprocess(const std::function<std::string()>& work, double most_seconds,
                              std::string_view what) {
  // If SIGCHLD is ignored, the status is lost.
  const auto earlier_action = std::signal(SIGCHLD, SIG_DFL);
  try {
    std::string result = Subprocess(work, most_seconds, what).result();
    std::signal(SIGCHLD, earlier_action);
    return result;
  } catch (...) {
    std::signal(SIGCHLD, earlier_action);
    throw;
  }
}

void abandon_subprocess(std::string_view reason) {
  if (pipe_to_parent >= 0) report(reason, abandoned_status);
}

TimeoutPause::TimeoutPause() {
  const itimerval stopped{};
  ::setitimer(ITIMER_REAL, &stopped, &left_);
}

TimeoutPause::~TimeoutPause() { ::setitimer(ITIMER_REAL, &left_, nullptr); }

}  // namespace rankfit
