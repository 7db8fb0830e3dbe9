#pragma once

#include <vector>

#include "emitters/line/launch_line.hpp"

namespace rankfit {

/// What a job's ranks are to get.
struct Preload {
  std::vector<std::string> collectors{};
  bool has_profiler = true;
  bool has_renumbering = false;
  std::vector<Variable> variables{};
  /// These name a library of ours in the one place that a runtime has for a tool, unless the user has taken
  /// it.
  std::vector<Variable> tools{};
};

/// The launch that gives them that, in the libraries that fit their MPI. The program is among the words of
/// `programs`. Throws InputError if it cannot.
Launch with_preload(const Launch& launch, const Command& programs, Preload preload);

/// The words with which a launcher that a script has started passes on what `with_preload` gave the script.
Command forwarding_preload(const Command& command, const std::string& libraries);

}  // namespace rankfit
