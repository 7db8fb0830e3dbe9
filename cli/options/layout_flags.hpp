#pragma once

#include "cli/subcommand.hpp"
#include "planner/layout/job_layout.hpp"

namespace rankfit {

/// The flags that say how a job's ranks sit on the machine by default.
class JobOptions {
 public:
  /// The command's own arguments, and then these. A launch line has no need to be told its launcher.
  std::vector<Argument> after(std::vector<Argument> own, bool with_launcher = true);

  /// That of --launcher, else the one that the user chose, else the job's own, else the usual one.
  const Format& baseline_format(const Format* chosen_format, const Job& job) const;

  JobLayout stage(MachineParts parts, const Profile& profile, const Job& job, const Format* chosen_format,
                  const std::string& input) const;

 private:
  std::optional<std::string> launcher_;
  std::optional<std::string> cores_per_rank_;
};

}  // namespace rankfit
