#pragma once

#include <optional>
#include <string>

#include "planner/evidence/traffic_signature.hpp"
#include "profiler/format/profile.hpp"

namespace rankfit {

/// How a job ended.
enum class Outcome {
  completed,
  stopped,  ///< From outside, as by its time limit.
  failed,
};

/// A job that is stopped after this long has shown its pattern. Slurm's shortest limit, less the launch, is
/// longer.
inline constexpr double shortest_stopped_run = 45;

/// The mean over the ranks, from MPI_Init on.
double run_seconds(const Profile& profile);

/// The share of the run in which even the slowest rank did not compute. No placement gains more.
double communication_share(const Profile& profile);

/// Why a profile is not the record of a good run, and so says nothing of its job.
std::optional<std::string> flaw_of_run(const Profile& profile, Outcome outcome);

/// Why the traffic of a good run is nothing to map by.
std::optional<std::string> flaw_of_traffic(const Profile& profile, const TrafficSignature& signature);

/// Why the ranks must stay on their hosts, whatever another placement would gain.
std::optional<std::string> tie_to_hosts(const Profile& profile);

}  // namespace rankfit
