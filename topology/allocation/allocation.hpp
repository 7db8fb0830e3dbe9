#pragma once

#include <optional>
#include <string>
#include <vector>

#include "topology/allocation/hosts.hpp"

namespace rankfit {

enum class BatchSystem { slurm, flux, pbs, lsf, grid_engine, load_leveler, cobalt, oar };

std::string_view name_of(BatchSystem system);

/// The hosts that a batch system has given the job in which this process runs.
struct Allocation {
  BatchSystem system;
  std::vector<Host> hosts;
  std::vector<std::uint32_t> cpus{};  // of each host, where the system counts them apart from the slots
};

bool inside_slurm_job();

/// A Flux instance comes first, since it may run inside another system's job.
std::optional<Allocation> present_allocation();

/// The partition or queue of the present job; empty outside one.
std::string_view present_partition();

}  // namespace rankfit
