#pragma once

#include <chrono>
#include <cstdio>
#include <functional>
#include <string>
#include <vector>

#include "core/error.hpp"

namespace rankfit {

/// A program of the user's that turns its standard input into its standard output.
struct Filter {
  std::vector<std::string> command;
  std::function<void(std::FILE*)> write_input;
  std::chrono::steady_clock::time_point deadline;
  std::size_t most_output = 0;
  bool shows_errors = true;
};

/// Runs it without a shell, and returns what it printed. No process of it is left afterwards. If it fails or
/// passes a limit, the InputError has the end of its standard error.
std::string run_filter(const Filter& filter, const Where& where);

/// The same for a question to a system's tool, which gets no input and whose complaints are not shown.
std::string ask(const std::vector<std::string>& command, std::chrono::seconds patience);

}  // namespace rankfit
