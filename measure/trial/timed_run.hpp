#pragma once

#include <sys/types.h>

#include <chrono>
#include <functional>
#include <optional>
#include <regex>

#include "core/parameter.hpp"
#include "emitters/line/launch_line.hpp"

namespace rankfit {

/// A regular expression whose first group picks something out of a program's output.
class OutputPattern {
 public:
  /// Refuses a pattern that is faulty, or has no group.
  OutputPattern(const std::string& pattern, Parameter parameter, std::string_view remedy);

  struct Match {
    std::string text;
    std::string rest;  // of its line
  };
  /// In the last line that has one.
  std::optional<Match> find(std::istream& output) const;

 private:
  std::regex pattern_;
};

/// The value of a number as a C or Fortran program prints it.
std::optional<double> printed_number(std::string_view text);

/// Picks a program's own time out of its output.
class Timer {
 public:
  explicit Timer(const std::string& pattern);

  struct Reading {
    std::optional<double> seconds;
    std::string fault;
  };
  /// Of the first group of the last line that matches.
  Reading read(std::istream& output) const;

 private:
  OutputPattern pattern_;
};

struct TimedRun {
  std::optional<double> seconds;
  std::string failure;  // why there are none
  std::string last_output;
  std::optional<std::string> result;  // that the pattern for it has found
  std::chrono::steady_clock::duration wall{};
  bool lacks_timer = false;  // though it has ended well
  int stopped_by = 0;        // a signal that asks us to stop
  bool ran_out_of_time = false;
};

/// Its time, or what became of it.
std::string timed_run_text(const TimedRun& run);

/// Runs a job again and again, with the same input, and with its output put aside.
class Stopwatch {
 public:
  explicit Stopwatch(std::optional<Timer> timer, std::optional<OutputPattern> result = std::nullopt);

  bool has_timer() const { return timer_.has_value(); }
  bool reads_result() const { return result_.has_value(); }

  /// Whether our standard input is something that only one run could read, and that none therefore gets.
  bool withholds_input() const;

  /// The output stays in `log` if that is not empty. `meanwhile` is called now and then.
  TimedRun time(
      const Launch& launch, const std::string& log,
      std::optional<std::chrono::steady_clock::time_point> deadline,
      const std::function<void()>& meanwhile = [] {}) const;

 private:
  std::optional<Timer> timer_;
  std::optional<OutputPattern> result_;
  off_t input_start_;  // negative unless the standard input is a file
};

}  // namespace rankfit
