#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "emitters/job.hpp"
#include "emitters/line/launch_options.hpp"
#include "profiler/format/profile.hpp"
#include "profiler/renumber/protocol.hpp"
#include "topology/allocation/hosts.hpp"

// The processes that a launch line starts as typed, each with its host and CPUs, in the launcher's order.
namespace rankfit {

using renumber::Process;

/// What tells a process's slot from the others.
struct ProcessPlace {
  static ProcessPlace of(const Process& process) { return {process.host, process.cpus, process.program}; }
  bool operator==(const ProcessPlace&) const = default;

  std::string host;
  std::string cpus;
  std::uint64_t program;
};

/// One on each line that is not empty. Throws InputError if one is damaged.
std::vector<Process> parse_processes(std::string_view lines);

/// Those of a profile that has all ranks.
std::vector<Process> recorded_processes(const Profile& profile);

/// Each one's host, by Slurm's name if every host has one of its own.
std::vector<std::string> host_names_of(std::span<const Process> processes);

/// Ascending. None if they are not known.
std::vector<std::uint32_t> cpus_of(const Process& process);

/// Those of the line, or else of the batch job, or else this one.
std::vector<Host> hosts_as_typed(const StartingJob& job, const LaunchOptions& line);

/// What the counts of the line and of the batch job lead one to expect, without CPUs.
struct ExpectedProcesses {
  std::vector<Process> processes;
  bool are_certain;
};
ExpectedProcesses expected_processes(const StartingJob& job, const LaunchOptions& line);

/// The ranks that those counts stand for, without asking any host. 0 if that cannot be told.
std::uint32_t expected_ranks(const StartingJob& job, const LaunchOptions& line);

/// Whether the two give each host, in the order in which they first name them, the same ranks.
bool have_like_hosts(std::span<const Process> some, std::span<const Process> others);

}  // namespace rankfit
