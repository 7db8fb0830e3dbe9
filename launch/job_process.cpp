#include "launch/job_process.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <system_error>
#include <thread>
#include <utility>

#include "core/process/environment.hpp"
#include "core/process/process_table.hpp"
#include "core/text.hpp"

namespace rankfit {
namespace {

constexpr std::array forwarded_signals{SIGHUP,  SIGINT,  SIGQUIT, SIGTERM, SIGUSR1,
                                       SIGUSR2, SIGALRM, SIGXCPU, SIGURG};
constexpr std::array stopping_signals{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXCPU};
constexpr std::chrono::seconds grace_period(15);
constexpr std::chrono::milliseconds watch_interval(250);
constexpr int cannot_run_status = 126;
constexpr int not_found_status = 127;
constexpr int signal_status_base = 128;

using Deadline = std::optional<std::chrono::steady_clock::time_point>;

sigset_t blocked_signals() {
  sigset_t mask;
  ::sigprocmask(SIG_BLOCK, nullptr, &mask);
  return mask;
}

/// Negative if the deadline comes first.
int next_signal(const sigset_t& awaited, Deadline deadline) {
  if (!deadline) return ::sigwaitinfo(&awaited, nullptr);
  const auto left =
      std::max(std::chrono::nanoseconds(0), *deadline - std::chrono::steady_clock::now()).count();
  const timespec patience{left / std::nano::den, left % std::nano::den};
  return ::sigtimedwait(&awaited, nullptr, &patience);
}

/// A process of our group that is never signalled by itself. What reaches it was sent to the whole group or
/// job, so the launcher has it too, and a second SIGTERM or Ctrl-C would make mpirun skip its grace period.
class SignalWitness {
 public:
  /// The signals must be blocked already.
  SignalWitness() {
    std::array<int, 2> ends{};
    if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) return;
    process_ = ::fork();
    ::close(ends[process_ == 0 ? 0 : 1]);
    if (process_ == 0) answer(ends[1]);
    socket_ = ends[0];
  }
  SignalWitness(const SignalWitness&) = delete;
  SignalWitness& operator=(const SignalWitness&) = delete;
  ~SignalWitness() {
    ::close(socket_);
    if (process_ <= 0) return;
    ::kill(process_, SIGKILL);
    ::waitpid(process_, nullptr, 0);
  }

  bool got_too(int signal) const {
    auto message = static_cast<char>(signal);
    return ::send(socket_, &message, 1, MSG_NOSIGNAL) == 1 && ::read(socket_, &message, 1) == 1 &&
           message == signal;
  }

  /// Waits this long for a signal, since a batch system signals processes one after the other.
  static bool takes(int signal, long milliseconds) {
    sigset_t only;
    ::sigemptyset(&only);
    ::sigaddset(&only, signal);
    const timespec patience{0, milliseconds * 1'000'000};
    return ::sigtimedwait(&only, nullptr, &patience) == signal;
  }

 private:
  [[noreturn]] static void answer(int socket) {
    ::prctl(PR_SET_NAME, "signal-witness");  // so that 'killall rankfit' counts as meant for us alone
    for (char message = 0; ::read(socket, &message, 1) == 1;) {
      if (!takes(message, 100)) message = 0;
      ::send(socket, &message, 1, MSG_NOSIGNAL);
    }
    ::_exit(0);
  }

  pid_t process_ = -1;
  int socket_ = -1;
};

/// A script that started the launcher does not pass our signal on, and its ranks would run beside the next
/// job.
void end_leftovers(std::span<const Task> tasks) {
  for (const int signal : {0, SIGTERM, SIGKILL}) {
    const auto end = std::chrono::steady_clock::now() + (signal == 0 ? watch_interval : grace_period);
    for (const Task& task : tasks) {
      if (task.is_alive()) ::kill(task.id, signal);
    }
    while (std::ranges::any_of(tasks, &Task::is_alive) && std::chrono::steady_clock::now() < end)
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
}

}  // namespace

void say(const std::string& line) noexcept {
  const auto earlier_action = std::signal(SIGPIPE, SIG_IGN);
  std::fprintf(stderr, "rankfit: %s\n", line.c_str());
  std::signal(SIGPIPE, earlier_action);
}

void exec_program(Command command, std::span<const Variable> variables) {
  for (const Variable& variable : variables) {
    ::setenv(variable.name.c_str(), variable.merged_with(environment(variable.name)).c_str(), 1);
  }
  std::vector<char*> arguments;
  for (std::string& word : command) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  ::execvp(arguments.front(), arguments.data());
  // A folder of the PATH that we may not enter must not make a missing program look like a forbidden one.
  const int error = errno == EACCES && command.front().find('/') == std::string::npos ? ENOENT : errno;
  say(fmt::format("cannot run {} ({})", quote(command.front()), std::strerror(error)));
  ::_exit(error == ENOENT ? not_found_status : cannot_run_status);
}

ExitStatus run_job(const Command& command, std::span<const Variable> variables,
                   const Supervision& supervision) {
  // A later job must not inherit what an earlier one has left blocked.
  static const sigset_t earlier_mask = blocked_signals();
  sigset_t awaited;
  ::sigemptyset(&awaited);
  ::sigaddset(&awaited, SIGCHLD);
  for (const int signal : forwarded_signals) ::sigaddset(&awaited, signal);
  ::sigprocmask(SIG_BLOCK, &awaited, nullptr);
  const auto earlier_child_action = std::signal(SIGCHLD, SIG_DFL);  // if it is ignored, the status is lost

  const pid_t job = ::fork();
  if (job < 0) throw std::system_error(errno, std::generic_category(), "cannot start the job");
  if (job == 0) {
    if (supervision.is_killed_with_us) ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    ::dup2(supervision.input, STDIN_FILENO);
    if (supervision.output) {
      ::dup2(*supervision.output, STDOUT_FILENO);
      ::dup2(*supervision.output, STDERR_FILENO);
    }
    std::signal(SIGCHLD, earlier_child_action);
    ::sigprocmask(SIG_SETMASK, &earlier_mask, nullptr);
    exec_program(command, variables);
  }
  const SignalWitness witness;
  int status = 0;
  ExitStatus ended;
  Deadline deadline = supervision.deadline;
  std::vector<Task> descendants;
  while (::waitpid(job, &status, WNOHANG) == 0) {
    const bool is_watched = supervision.watch && !ended.timed_out;
    if (is_watched && supervision.watch()) deadline = std::chrono::steady_clock::now();
    if (deadline && std::chrono::steady_clock::now() >= *deadline) {
      if (!ended.timed_out) descendants = descendants_of(job);
      ::kill(job, std::exchange(ended.timed_out, true) ? SIGKILL : SIGTERM);
      deadline = std::chrono::steady_clock::now() + grace_period;
    }
    const auto next_look = std::chrono::steady_clock::now() + watch_interval;
    const int signal =
        next_signal(awaited, is_watched ? std::min(next_look, deadline.value_or(next_look)) : deadline);
    if (signal <= 0 || signal == SIGCHLD) continue;
    if (std::ranges::count(stopping_signals, signal) > 0 && std::exchange(ended.asked_to_stop, signal) == 0)
      supervision.on_stop();
    if (witness.got_too(signal) && ::getpgid(job) == ::getpgrp()) {
      SignalWitness::takes(signal, 0);  // timeout(1) signals us, and then the group
    } else {
      ::kill(job, signal);
    }
  }
  end_leftovers(descendants);
  sigset_t pending;
  ::sigpending(&pending);
  for (const int signal : stopping_signals) {
    if (::sigismember(&pending, signal) == 1) ended.asked_to_stop = signal;
  }
  ended.signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
  ended.exit_status = WIFSIGNALED(status) ? signal_status_base + ended.signal : WEXITSTATUS(status);
  return ended;
}

void exit_as(const ExitStatus& ended) {
  std::fflush(nullptr);
  if (ended.signal != 0) {
    const rlimit no_core{0, 0};  // ours would replace the job's
    ::setrlimit(RLIMIT_CORE, &no_core);
    std::signal(ended.signal, SIG_DFL);
    sigset_t only;
    ::sigemptyset(&only);
    ::sigaddset(&only, ended.signal);
    ::sigprocmask(SIG_UNBLOCK, &only, nullptr);
    std::raise(ended.signal);
  }
  std::exit(ended.exit_status);
}

}  // namespace rankfit
