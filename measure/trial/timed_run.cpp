#include "measure/trial/timed_run.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstring>
#include <fstream>
#include <memory>

#include "core/parameter.hpp"
#include "core/text.hpp"
#include "launch/job_process.hpp"
#include "topology/speeds.hpp"

namespace rankfit {
namespace {

/// std::regex recurses once for each character.
constexpr std::size_t longest_timer_line = 2000;

using OwnedFile = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

mode_t kind_of_input() {
  struct stat status {};
  return ::fstat(STDIN_FILENO, &status) == 0 ? status.st_mode & S_IFMT : 0;
}

std::string last_lines_of(std::istream& output) {
  constexpr std::streamoff most_bytes = 1000;
  constexpr std::size_t most_lines = 8;
  constexpr std::size_t longest_error = 300;
  // A launcher's own lament often follows the program's, and fills the last lines.
  std::string error;
  output.clear();
  output.seekg(0);
  while (std::getline(output, error) && lowercase(error).find("error") == std::string::npos) error.clear();
  output.clear();
  output.seekg(std::max<std::streamoff>(0, output.seekg(0, std::ios::end).tellg() - most_bytes));
  const std::string tail(std::istreambuf_iterator<char>(output), {});
  const std::vector<std::string_view> lines = words(tail, "\r\n");
  const auto last = std::span(lines).last(std::min(lines.size(), most_lines));
  std::string text;
  if (!error.empty() && std::ranges::count(last, error) == 0)
    text = "\n  | " + printable(error.substr(0, longest_error)) + "\n  | ...";
  for (const std::string_view line : last) text += "\n  | " + printable(line);
  return text;
}

}  // namespace

OutputPattern::OutputPattern(const std::string& pattern, Parameter parameter, std::string_view remedy) {
  const Where where{name_of(parameter)};
  try {
    pattern_.assign(pattern);
  } catch (const std::regex_error& error) {
    throw InputError(where, fmt::format("{} is not a regular expression ({})", quote(pattern), error.what()),
                     remedy);
  }
  if (pattern_.mark_count() == 0) throw InputError(where, quote(pattern) + " has no group", remedy);
}

std::optional<OutputPattern::Match> OutputPattern::find(std::istream& output) const {
  std::optional<Match> found;
  output.clear();
  output.seekg(0);
  for (std::string line; std::getline(output, line);) {
    if (line.ends_with('\r')) line.pop_back();
    line.resize(std::min(line.size(), longest_timer_line));
    if (std::smatch match; std::regex_search(line, match, pattern_) && match[1].matched)
      found = {std::string(trim(match.str(1))), {match[1].second, line.cend()}};
  }
  return found;
}

std::optional<double> printed_number(std::string_view text) {
  std::string number = lowercase(text);
  std::ranges::replace(number, 'd', 'e');  // Fortran's exponent
  double value = 0;
  const char* end = number.data() + number.size();
  const bool is_whole = !number.empty() && std::from_chars(number.data(), end, value).ptr == end;
  return is_whole && std::isfinite(value) ? std::optional(value) : std::nullopt;
}

Timer::Timer(const std::string& pattern)
    : pattern_(pattern, Parameter::timer, "put the seconds in parentheses, as in 'Loop time of ([0-9.]+)'") {}

Timer::Reading Timer::read(std::istream& output) const {
  const std::optional<OutputPattern::Match> match = pattern_.find(output);
  if (!match) return {std::nullopt, fmt::format("{} matches no line of its output", Parameter::timer)};
  const auto& [found, rest] = *match;
  const std::regex more_of_it(found.find('.') == std::string::npos ? "^([EeDd][-+]?|[:,.])[0-9]+"
                                                                   : "^([EeDd][-+]?|:)[0-9]+");
  if (std::smatch more; std::regex_search(rest, more, more_of_it))
    return {std::nullopt,
            fmt::format("{} takes only {} of {}", Parameter::timer, quote(found), quote(found + more.str()))};
  if (const std::optional<double> seconds = printed_number(found); seconds > 0) return {seconds, ""};
  return {std::nullopt,
          fmt::format("{} finds {}, which is not a time above 0", Parameter::timer, quote(found))};
}

std::string timed_run_text(const TimedRun& run) {
  if (run.stopped_by != 0 || run.ran_out_of_time) return "cut short, and not counted";
  return run.seconds ? duration_text(*run.seconds, 4) : "failed: " + run.failure + run.last_output;
}

Stopwatch::Stopwatch(std::optional<Timer> timer, std::optional<OutputPattern> result)
    : timer_(std::move(timer)),
      result_(std::move(result)),
      input_start_(kind_of_input() == S_IFREG ? ::lseek(STDIN_FILENO, 0, SEEK_CUR) : -1) {}

bool Stopwatch::withholds_input() const { return input_start_ < 0 && kind_of_input() == S_IFIFO; }

TimedRun Stopwatch::time(const Launch& launch, const std::string& log,
                         std::optional<std::chrono::steady_clock::time_point> deadline,
                         const std::function<void()>& meanwhile) const {
  const OwnedFile output(log.empty() ? std::tmpfile() : std::fopen(log.c_str(), "we"), std::fclose);
  const OwnedFile nothing(std::fopen("/dev/null", "re"), std::fclose);
  if (!output || !nothing)
    throw InputError({log.empty() ? "a temporary file" : log},
                     fmt::format("cannot write it ({})", std::strerror(errno)),
                     fmt::format("name a folder with room after {}", Parameter::logs));
  if (input_start_ >= 0) ::lseek(STDIN_FILENO, input_start_, SEEK_SET);

  const auto start = std::chrono::steady_clock::now();
  const ExitStatus ending = run_job(launch.command, launch.environment,
                                    {true, input_start_ >= 0 ? STDIN_FILENO : ::fileno(nothing.get()),
                                     ::fileno(output.get()), deadline, [&] { return meanwhile(), false; }});
  TimedRun run;
  run.wall = std::chrono::steady_clock::now() - start;
  const std::chrono::duration<double> wall = run.wall;
  run.stopped_by = ending.asked_to_stop;
  run.ran_out_of_time = ending.timed_out;
  std::ifstream text(fmt::format("/proc/self/fd/{}", ::fileno(output.get())));
  if (ending.exit_status != 0) {
    run.failure = ending.signal != 0
                      ? fmt::format("it ended with the signal '{}'", ::strsignal(ending.signal))
                      : fmt::format("its exit status is {}", ending.exit_status);
  } else {
    const Timer::Reading reading = timer_ ? timer_->read(text) : Timer::Reading{wall.count(), ""};
    run.seconds = reading.seconds;
    run.failure = reading.fault;
    run.lacks_timer = !run.seconds;
    if (const auto match = result_ ? result_->find(text) : std::nullopt) run.result = match->text;
  }
  if (!run.seconds) run.last_output = last_lines_of(text);
  return run;
}

}  // namespace rankfit
