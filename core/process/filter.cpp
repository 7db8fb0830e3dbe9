#include "core/process/filter.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <memory>
#include <system_error>
#include <thread>

#include "core/text.hpp"

namespace rankfit {
namespace {

constexpr int cannot_run_status = 127;
constexpr std::size_t most_error_output = std::size_t{256} << 20;
constexpr std::size_t most_errors_shown = std::size_t{64} << 10;

/// Files, unlike pipes, never make either side wait for the other.
class Stream {
 public:
  Stream() : file_(std::tmpfile(), std::fclose) {
    if (!file_) throw std::system_error(errno, std::generic_category(), "cannot make a temporary file");
    ::fcntl(descriptor(), F_SETFD, FD_CLOEXEC);
  }

  std::FILE* file() const { return file_.get(); }
  int descriptor() const { return ::fileno(file()); }

  std::size_t size() const {
    struct stat status {};
    ::fstat(descriptor(), &status);
    return static_cast<std::size_t>(status.st_size);
  }

  std::string last(std::size_t most) const {
    const std::size_t all = size();
    std::string text(std::min(all, most), '\0');
    text.resize(std::max<ssize_t>(
        0, ::pread(descriptor(), text.data(), text.size(), static_cast<off_t>(all - text.size()))));
    return text;
  }

 private:
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
};

pid_t start(std::vector<std::string> command, const Stream& in, const Stream& out, const Stream& errors) {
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
    ::dup2(in.descriptor(), STDIN_FILENO);
    ::dup2(out.descriptor(), STDOUT_FILENO);
    ::dup2(errors.descriptor(), STDERR_FILENO);
    ::execvp(arguments.front(), arguments.data());
    ::dprintf(STDERR_FILENO, "%s\n", std::strerror(errno));
    ::_exit(cannot_run_status);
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

std::string run_filter(const Filter& filter, const Where& where) {
  const Stream in;
  const Stream out;
  const Stream errors;
  filter.write_input(in.file());
  if (std::fseek(in.file(), 0, SEEK_SET) != 0)
    throw std::system_error(errno, std::generic_category(), "cannot write a temporary file");

  std::signal(SIGCHLD, SIG_DFL);  // if it is ignored, the status is lost
  const pid_t child = start(filter.command, in, out, errors);
  const auto is_too_talkative = [&] {
    return out.size() > filter.most_output || errors.size() > most_error_output;
  };
  while (!has_ended(child) && !is_too_talkative() && std::chrono::steady_clock::now() < filter.deadline)
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  const bool has_finished = has_ended(child);
  ::kill(-child, SIGKILL);
  ::kill(child, SIGKILL);
  int status = 0;
  ::waitpid(child, &status, 0);
  if (filter.shows_errors && WEXITSTATUS(status) != cannot_run_status)
    fmt::print(stderr, "{}", errors.last(most_errors_shown));

  const auto fail = [&](std::string cause, std::string_view remedy) {
    const std::string said = errors.last(300);
    if (const auto lines = words(said, "\r\n"); !lines.empty())
      cause += fmt::format(" ({})", printable(lines.back()));
    throw InputError(where, cause, remedy);
  };
  if (is_too_talkative()) fail("the program printed far too much", "have it print only its answer");
  if (!has_finished) fail("the program timed out", "allow more with --time-limit");
  if (WIFSIGNALED(status))
    fail(fmt::format("the program crashed with signal {}, {}", WTERMSIG(status),
                     ::strsignal(WTERMSIG(status))),
         "mend it, or use another");
  if (WEXITSTATUS(status) == cannot_run_status)
    fail("the program could not be run", "give the path of an executable file");
  if (WEXITSTATUS(status) != 0)
    fail(fmt::format("the program ended with status {}", WEXITSTATUS(status)), "mend it, or use another");
  return out.last(filter.most_output);
}

std::string ask(const std::vector<std::string>& command, std::chrono::seconds patience) {
  constexpr std::size_t longest_answer = std::size_t{256} << 20;
  return run_filter({command, [](std::FILE* /*unused*/) {}, std::chrono::steady_clock::now() + patience,
                     longest_answer, false},
                    {command.front()});
}

}  // namespace rankfit
