#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>

#include "planner/layout/job_layout.hpp"
#include "planner/store/store.hpp"

namespace rankfit {

/// Why a job cannot be given a placement, where nothing is wrong with a file.
struct Declined : std::runtime_error {
  explicit Declined(const std::string& reason);
};

/// Reads a job that is about to start, and today's hosts.
class JobReader {
 public:
  explicit JobReader(const RunOptions& options) : options_(options), job_(options.launch) {}

  /// That of the job's profiles, unless the user has named one, or a matrix or a grid.
  std::optional<Store> store() const;

  const StartingJob& job() const { return job_; }

  /// Throws the reason if their number cannot be told before the launch.
  void count_ranks();

  /// For that profile, or else the user's input. Throws the reason if the job cannot be placed.
  JobLayout layout(const std::optional<std::string>& stored);

 private:
  MachineParts machine_for(const Profile& profile) const;
  std::uint32_t rank_count(const LaunchOptions& line, const MachineParts& parts) const;

  const RunOptions& options_;
  StartingJob job_;
  std::optional<MachineParts> parts_;  // if it took them to count the ranks
};

}  // namespace rankfit
