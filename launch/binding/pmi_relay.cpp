#include "launch/binding/pmi_relay.hpp"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <string>
#include <system_error>

#include "core/process/environment.hpp"
#include "core/text.hpp"

namespace rankfit {
namespace {

/// A request is one short write, which a socket within a host delivers whole.
bool pass_on(int from, int to) {
  constexpr std::string_view key = "PMI_process_mapping";
  std::array<char, 16384> buffer{};
  const ssize_t size = ::read(from, buffer.data(), buffer.size());
  if (size <= 0) return size < 0 && errno == EAGAIN;
  const std::string_view message(buffer.data(), size);
  if (const std::size_t at = message.find(key); at != std::string_view::npos) buffer[at] = '_';
  return ::send(to, buffer.data(), size, MSG_NOSIGNAL) == size;
}

/// It ends with either side, and by nothing else: signals to the job are the program's to handle.
[[noreturn]] void relay(int hydra, int program) {
  sigset_t all;
  ::sigfillset(&all);
  ::sigprocmask(SIG_SETMASK, &all, nullptr);
  ::prctl(PR_SET_NAME, "rankfit-relay");
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) ::close(stream);
  std::array<pollfd, 2> ends{{{hydra, POLLIN, 0}, {program, POLLIN, 0}}};
  while (::poll(ends.data(), ends.size(), -1) >= 0 || errno == EINTR) {
    if (ends[1].revents != 0 && !pass_on(program, hydra)) break;
    if (ends[0].revents != 0 && !pass_on(hydra, program)) break;
  }
  ::_exit(0);
}

}  // namespace

void renumber_for_hydra(unsigned rank) {
  ::setenv("PMI_RANK", std::to_string(rank).c_str(), 1);
  // Hydra would take the members of a barrier by its own numbers.
  ::setenv("MPIR_CVAR_PMI_DISABLE_GROUP", "1", 1);
  const auto hydra =
      static_cast<int>(parse_number(environment("PMI_FD"), 0, 1U << 30, "descriptor", {"PMI_FD"}));
  const auto fail = [] {
    throw std::system_error(errno, std::generic_category(), "cannot start the relay to Hydra");
  };
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) != 0) fail();
  // The relay is a grandchild, so that the program never finds it among its own children.
  const pid_t child = ::fork();
  if (child == 0) {
    ::close(ends[0]);
    const pid_t grandchild = ::fork();
    if (grandchild == 0) relay(hydra, ends[1]);
    ::_exit(grandchild < 0 ? 1 : 0);
  }
  int status = 0;
  if (child < 0 || (::waitpid(child, &status, 0) == child && status != 0) || ::dup2(ends[0], hydra) < 0)
    fail();
  for (const int end : ends) ::close(end);
}

}  // namespace rankfit
