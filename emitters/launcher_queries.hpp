#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "emitters/job.hpp"
#include "emitters/line/launch_options.hpp"

namespace rankfit {

// Questions to whichever launcher a job has.

/// Nothing is said by a line whose launcher is not known.
LaunchOptions launch_options_of(const RecordedJob& job);
LaunchOptions launch_options_of(const StartingJob& job);

/// The job's launch, with these variables for its ranks.
Launch pass_to_ranks(const StartingJob& job, std::span<const Variable> variables);

/// The word of the line that seems to be its launcher, for a message.
const std::string& launcher_word(const Job& job);

/// Whether a launcher has started this process, where it should have been the other way round.
bool is_one_of_several_ranks();

/// The launchers on the PATH.
struct InstalledLaunchers {
  std::optional<std::string> mpirun;  // or mpiexec
  std::vector<std::string> others;
};
InstalledLaunchers installed_launchers();

}  // namespace rankfit
