#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "emitters/job.hpp"
#include "emitters/line/launch_options.hpp"
#include "planner/evidence/measured_runs.hpp"
#include "profiler/format/profile.hpp"

// Whether recorded runs prove a job's binding broken, and whether mending it has helped.
namespace rankfit {

/// The busy threads of each rank, or one number for all. None unless some took turns while their host had
/// idle CPUs. `granted_cpus` are those that the batch system gave the job on a host, or 0 if it does not say.
std::vector<std::uint32_t> crowded_threads(const Profile& profile, std::uint32_t granted_cpus);

/// The most CPUs that the present Slurm job has on a host; 0 outside one.
std::uint32_t cpus_granted_by_slurm();

/// Of all that a user would change to give the ranks or their threads other CPUs.
std::uint64_t binding_fingerprint(const StartingJob& job, const LaunchOptions& line);

/// Those of the latest run as typed that was bound like this.
std::vector<std::uint32_t> crowded_threads(std::span<const MeasuredRun> runs, std::uint64_t binding);

/// Whether only mapped runs have been bound like this, and one of those was crowded.
bool lacks_run_to_mend_by(std::span<const MeasuredRun> runs, std::uint64_t binding);

/// So that they compare with the runs as typed.
std::vector<MeasuredRun> with_mended_as_mapped(std::vector<MeasuredRun> runs);

/// Whether a run with nothing else changed has shown a gain.
bool is_mending_confirmed(std::span<const MeasuredRun> runs, std::uint64_t binding);

/// Why the binding is to stay as typed all the same.
std::optional<std::string> reason_not_to_mend(std::span<const MeasuredRun> runs, std::uint64_t binding);

}  // namespace rankfit
