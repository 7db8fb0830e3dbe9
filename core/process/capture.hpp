#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "core/process/command.hpp"

namespace rankfit {

/// What a command printed, and how it ended.
struct CapturedOutput {
  enum class End { exited, not_started, killed_by_signal, timed_out, printed_too_much };

  /// Why it did not succeed, with its last line of errors; nothing if it did.
  std::optional<std::string> failure() const;

  End end = End::exited;
  int status = 0;  // or the signal
  std::string output;
  std::string errors;  // the end of its standard error
};

struct CaptureLimits {
  std::chrono::steady_clock::time_point deadline;
  std::size_t most_output = std::size_t{256} << 20;
};

/// Runs a command without a shell, with the descriptor `input` or else an empty standard input. No process of
/// it is left afterwards.
CapturedOutput capture_output(const Command& command, const CaptureLimits& limits,
                              std::optional<int> input = std::nullopt);

/// What a system's tool prints. Throws InputError if it fails or takes longer.
std::string output_of(const Command& command, std::chrono::seconds timeout);

/// For a question whose answer does not change, such as a program's version: it is asked once, and the answer
/// is whatever it prints within a minute.
const std::string& cached_output_of(const Command& command);

}  // namespace rankfit
