#include "core/process/capture.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <map>
#include <system_error>

#include "core/text.hpp"

namespace rankfit {
namespace {

constexpr int not_started_status = 127;
constexpr std::size_t most_error_output = std::size_t{256} << 20;
constexpr std::size_t most_errors_kept = std::size_t{64} << 10;

/// One of a command's streams. Unlike a temporary file, it needs no room on a disk.
class OutputPipe {
 public:
  OutputPipe() {
    if (::pipe2(ends_.data(), O_CLOEXEC) != 0)
      throw std::system_error(errno, std::generic_category(), "cannot make a pipe");
    ::fcntl(ends_[0], F_SETFL, O_NONBLOCK);
  }
  OutputPipe(const OutputPipe&) = delete;
  OutputPipe& operator=(const OutputPipe&) = delete;
  ~OutputPipe() {
    for (const int end : ends_) ::close(end);
  }

  int write_end() const { return ends_[1]; }
  pollfd readiness() const { return {ends_[0], POLLIN, 0}; }
  std::size_t bytes_read() const { return bytes_read_; }

  /// Appends what a full pipe can hold.
  void read_into(std::string& text) {
    std::array<char, 65536> buffer{};
    ssize_t size = 0;
    for (int turn = 0; turn < 16 && (size = ::read(ends_[0], buffer.data(), buffer.size())) > 0; ++turn) {
      text.append(buffer.data(), size);
      bytes_read_ += size;
    }
  }

 private:
  std::array<int, 2> ends_{};
  std::size_t bytes_read_ = 0;
};

pid_t start_captured(Command command, std::optional<int> input, const OutputPipe& output,
                     const OutputPipe& errors) {
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (std::string& word : command) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  const pid_t child = ::fork();
  if (child < 0) throw std::system_error(errno, std::generic_category(), "cannot start a process");
  if (child == 0) {
    // In a group of its own it can be ended whole, but no longer gets the terminal's Ctrl-C.
    ::setpgid(0, 0);
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    sigset_t none;  // an earlier job leaves signals blocked, and a launcher needs them
    ::sigemptyset(&none);
    ::sigprocmask(SIG_SETMASK, &none, nullptr);
    ::dup2(input ? *input : ::open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    ::dup2(output.write_end(), STDOUT_FILENO);
    ::dup2(errors.write_end(), STDERR_FILENO);
    ::execvp(arguments.front(), arguments.data());
    ::dprintf(STDERR_FILENO, "%s\n", std::strerror(errno));
    ::_exit(not_started_status);
  }
  ::setpgid(child, child);
  return child;
}

/// Leaves the process to be reaped, so that its group's number cannot be given to another.
bool has_ended(pid_t child) {
  siginfo_t news{};
  return ::waitid(P_PID, child, &news, WEXITED | WNOHANG | WNOWAIT) != 0 || news.si_pid == child;
}

}  // namespace

std::optional<std::string> CapturedOutput::failure() const {
  if (end == End::exited && status == 0) return std::nullopt;
  std::string cause = end == End::printed_too_much ? "the program printed far too much"
                      : end == End::timed_out      ? "the program timed out"
                      : end == End::not_started    ? "the program could not be run"
                      : end == End::killed_by_signal
                          ? fmt::format("the program crashed with signal {}, {}", status, ::strsignal(status))
                          : fmt::format("the program ended with status {}", status);
  const std::string_view tail =
      std::string_view(errors).substr(errors.size() - std::min<std::size_t>(errors.size(), 300));
  if (const auto lines = words(tail, "\r\n"); !lines.empty())
    cause += fmt::format(" ({})", printable(lines.back()));
  return cause;
}

CapturedOutput capture_output(const Command& command, const CaptureLimits& limits, std::optional<int> input) {
  using End = CapturedOutput::End;
  OutputPipe output;
  OutputPipe errors;
  const auto earlier_action = std::signal(SIGCHLD, SIG_DFL);  // if it is ignored, the status is lost
  const pid_t child = start_captured(command, input, output, errors);

  // A daemon that it starts may keep the pipes open, so only the process itself tells when it is done.
  CapturedOutput result;
  for (bool is_done = false; !is_done && result.end == End::exited;) {
    std::array streams{output.readiness(), errors.readiness()};
    ::poll(streams.data(), streams.size(), 1);
    is_done = has_ended(child);
    output.read_into(result.output);
    errors.read_into(result.errors);
    result.errors.erase(0, result.errors.size() - std::min(result.errors.size(), most_errors_kept));
    if (!is_done && std::chrono::steady_clock::now() >= limits.deadline) result.end = End::timed_out;
    if (output.bytes_read() > limits.most_output || errors.bytes_read() > most_error_output)
      result.end = End::printed_too_much;
  }
  ::kill(-child, SIGKILL);
  ::kill(child, SIGKILL);
  int status = 0;
  ::waitpid(child, &status, 0);
  std::signal(SIGCHLD, earlier_action);

  result.status = WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status);
  if (result.end == End::exited && WIFSIGNALED(status)) result.end = End::killed_by_signal;
  if (result.end == End::exited && result.status == not_started_status) result.end = End::not_started;
  return result;
}

std::string output_of(const Command& command, std::chrono::seconds timeout) {
  CapturedOutput result = capture_output(command, {std::chrono::steady_clock::now() + timeout});
  if (const std::optional<std::string> failure = result.failure())
    throw InputError({command.front()}, *failure, "check that it works on this host");
  return std::move(result.output);
}

const std::string& cached_output_of(const Command& command) {
  static std::map<Command, std::string> answers;
  const auto [answer, is_new] = answers.try_emplace(command);
  if (is_new)
    answer->second =
        capture_output(command, {std::chrono::steady_clock::now() + std::chrono::minutes(1)}).output;
  return answer->second;
}

}  // namespace rankfit
