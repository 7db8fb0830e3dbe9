#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <span>
#include <string>

#include "emitters/line/launch_line.hpp"

namespace rankfit {

/// How a process ended.
struct ExitStatus {
  int exit_status = 0;     // as a shell reports it
  int signal = 0;          // that killed it, if one did
  int asked_to_stop = 0;   // a signal of that meaning that we got meanwhile
  bool timed_out = false;  // and so was ended by us
};

/// How a job is run, if not simply as in a shell.
struct Supervision {
  bool is_killed_with_us = false;
  int input = 0;
  std::optional<int> output{};  // for both standard output and error
  std::optional<std::chrono::steady_clock::time_point> deadline{};
  /// Called now and then while the job runs; true ends it, as the deadline would.
  std::function<bool()> watch{};
  /// Called as soon as we get a signal that asks the job to stop.
  std::function<void()> on_stop = [] {};
};

/// Writes a line to standard error. A stream that is closed or full must not change the fate of a job.
void say(const std::string& line) noexcept;

/// Replaces this process, with these variables added. Ends it as a shell would if that fails.
[[noreturn]] void exec_program(Command command, std::span<const Variable> variables);

/// Runs the user's job with our standard streams, and with these variables added to our environment. A
/// signal that is sent to us alone goes to the job instead. Such signals stay blocked afterwards, so that
/// what the job has left can still be saved.
ExitStatus run_job(const Command& command, std::span<const Variable> variables,
                   const Supervision& supervision = {});

/// Ends this process in the same way.
[[noreturn]] void exit_as(const ExitStatus& ended);

}  // namespace rankfit
