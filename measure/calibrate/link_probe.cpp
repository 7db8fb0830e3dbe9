#include "measure/calibrate/link_probe.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <csignal>
#include <system_error>

#include "core/ids.hpp"
#include "core/parameter.hpp"
#include "core/text.hpp"
#include "launch/job_process.hpp"

namespace rankfit {
namespace {

/// As link_probe_main.c numbers them.
enum Request { latency_request = 1, rate_request, bind_request, memory_request };

constexpr std::string_view answer_mark = "rankfit-measured ";
constexpr int seconds_for_an_answer = 120;
/// srun outside a job waits in the queue.
constexpr int without_limit = -1;

}  // namespace

LinkProbe::LinkProbe(const Command& command) : launcher_(command.front()) {
  std::array<int, 2> ends{};
  std::signal(SIGCHLD, SIG_DFL);
  process_ = ::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0 ? ::fork() : -1;
  if (process_ < 0) throw std::system_error(errno, std::generic_category(), "cannot start the launcher");
  if (process_ == 0) {
    ::prctl(PR_SET_PDEATHSIG, SIGTERM);
    ::dup2(ends[1], STDIN_FILENO);
    ::dup2(ends[1], STDOUT_FILENO);
    exec_program(command, {});
  }
  ::close(ends[1]);
  socket_ = ends[0];
  const std::uint64_t ranks = parse_digits(next_answer(without_limit)).value_or(0);
  if (ranks < 2 || ranks > max_ranks) {
    end();
    throw InputError(
        {launcher_}, "the measuring program has only one rank",
        fmt::format(
            "start at least two; if you did, name their MPI library with {}, or give srun its own --mpi",
            Parameter::mpi));
  }
  while (hosts_.size() < ranks) hosts_.push_back(next_answer(seconds_for_an_answer));
}

void LinkProbe::end() {
  if (process_ <= 0) return;
  constexpr std::string_view stop = "0 0 0\n";
  constexpr int polls = 1000;
  constexpr int microseconds_between_polls = 10'000;
  ::send(socket_, stop.data(), stop.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
  ::shutdown(socket_, SHUT_WR);
  for (int poll = 1; ::waitpid(process_, nullptr, WNOHANG) == 0; ++poll) {
    if (poll % polls == 0) ::kill(process_, poll == polls ? SIGTERM : SIGKILL);
    ::usleep(microseconds_between_polls);
  }
  ::close(socket_);
  process_ = -1;
}

void LinkProbe::give_up(const std::string& cause) {
  end();
  throw InputError(
      {launcher_}, "the measuring program " + cause,
      "give a launch line without a program that leaves the standard streams alone, and see that "
      "all hosts find rankfit's folder");
}

/// A launcher may put labels before each line, and print lines of its own.
std::string LinkProbe::next_answer(int patience_seconds) {
  for (;;) {
    if (const std::size_t end = unread_.find('\n'); end != std::string::npos) {
      const std::string line = unread_.substr(0, end);
      unread_.erase(0, end + 1);
      if (const std::size_t mark = line.find(answer_mark); mark != std::string::npos)
        return line.substr(mark + answer_mark.size(), line.find('\r', mark) - mark - answer_mark.size());
      if (!line.empty()) fmt::print(stderr, "{}\n", printable(line));
      continue;
    }
    pollfd watched{socket_, POLLIN, 0};
    if (::poll(&watched, 1, patience_seconds * 1000) == 0)
      give_up(fmt::format("has not answered for {} s", patience_seconds));
    std::array<char, 4096> buffer{};
    const ssize_t size = ::read(socket_, buffer.data(), buffer.size());
    if (size <= 0) give_up(hosts_.empty() ? "did not start" : "ended early");
    unread_.append(buffer.data(), size);
  }
}

std::vector<double> LinkProbe::request(int what, double seconds, std::span<const Pair> pairs) {
  std::string text = fmt::format("{} {:.0f} {}\n", what, 1e6 * seconds, pairs.size());
  for (const Pair& pair : pairs) text += fmt::format("{} {}\n", pair.from, pair.to);
  if (::send(socket_, text.data(), text.size(), MSG_NOSIGNAL) != std::ssize(text)) give_up("ended early");
  std::vector<double> values(pairs.size(), 0);
  for (double& value : values) {
    const std::string answer = next_answer(seconds_for_an_answer);
    if (std::from_chars(answer.data(), answer.data() + answer.size(), value).ec != std::errc())
      give_up("answered " + quote(answer));
  }
  return values;
}

std::vector<double> LinkProbe::latencies(std::span<const Pair> ranks) {
  constexpr double seconds = 0.03;
  return request(latency_request, seconds, ranks);
}

std::vector<double> LinkProbe::rates(std::span<const Pair> ranks, double seconds) {
  return request(rate_request, seconds, ranks);
}

std::vector<double> LinkProbe::memory_rates(std::span<const std::uint32_t> ranks) {
  constexpr double seconds = 0.3;
  // Several times the caches that they can reach, but no burden to a node's memory.
  constexpr std::size_t megabytes_in_all = 768;
  constexpr std::size_t least_megabytes = 96;
  std::vector<Pair> sizes;
  for (const std::uint32_t rank : ranks)
    sizes.push_back(
        {rank, static_cast<std::uint32_t>(std::max(least_megabytes, megabytes_in_all / ranks.size()))});
  return request(memory_request, seconds, sizes);
}

bool LinkProbe::bind(std::uint32_t rank, std::uint32_t cpu) {
  return request(bind_request, 0, std::array{Pair{rank, cpu}}).front() > 0;
}

}  // namespace rankfit
