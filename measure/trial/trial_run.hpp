#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>

#include "measure/trial/proposals.hpp"
#include "measure/trial/trial.hpp"

namespace rankfit {

struct TrialSetup {
  TrialBudget budget;
  const Stopwatch& stopwatch;
  std::optional<std::string> logs;  // the folder that keeps each run's output
  std::function<void(const TrialEntry& entry, std::uint32_t round)> before_run;
  Trial::Observer after_run;
  std::function<void(const Trial& trial)> after_round;
};

/// Launches the job as typed and with each proposal, round after round. Throws InputError if the timer finds
/// no time in the first run.
Trial run_trial(const JobLayout& layout, const RunOptions& options, std::span<const Proposal> proposals,
                const TrialSetup& setup);

}  // namespace rankfit
