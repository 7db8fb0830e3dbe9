#pragma once

#include <string>

#include "launch/job_process.hpp"
#include "launch/profiling/hang_watcher.hpp"

namespace rankfit {

struct ProfiledRun {
  ExitStatus ended;
  std::vector<std::string> report;  // what became of the profile, for the user
};

/// What to record beyond the traffic and the times, and how.
struct Profiling {
  std::vector<Variable> settings{};
  std::vector<std::string> libraries{};  // of the collectors
  std::vector<Variable> tools{};         // as in `Preload`
  std::optional<HangPolicy> hangs{};
};

/// Runs the job with the runtime preloaded, and leaves one profile. It throws only before the job starts.
ProfiledRun profile_job(const Command& command, const std::string& output, Profiling profiling);

}  // namespace rankfit
