#pragma once

#include <functional>
#include <string>

#include "launch/job_process.hpp"
#include "launch/profiling/stack_request.hpp"
#include "profiler/parts/parts.hpp"

namespace rankfit {

struct HangPolicy {
  double seconds;  // without progress in any rank
  bool aborts;
  std::function<void(const StackAnswers&)> show;
};

/// As timeout(1) has it.
inline constexpr int hang_status = 124;

/// Runs a profiled job. Each time that it hangs, its stacks are shown, and stored in its folder.
ExitStatus run_watched(const Launch& launch, const std::string& folder, const HangPolicy& policy);

/// Where the records of the world's latest hang are, if it had one.
std::string hang_file(const std::string& folder, const parts::World& world);

}  // namespace rankfit
