#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace rankfit::parts {

/// Traffic that the profile cannot hold, and names instead.
enum class Gap : std::uint8_t {
  other_worlds,
  intercommunicator_collectives,
  newer_functions,
  out_of_memory,
  further_phases,
  further_topologies,
  later_sessions,
  nested_calls,
  freed_handles,
  foreign_launcher,
  early_pointers,
  // From here on, traffic between GPUs.
  nccl_within_hosts,
  nccl_not_collected,
  nccl_other_plugin,
  nccl_interface,
  nccl_before_mpi,
  nccl_members,
  nccl_operations,
  nvshmem
};

/// A placement by the rest of the traffic could part the ranks that talk most.
inline bool rules_out_mapping(Gap gap) { return gap > Gap::nccl_within_hosts; }

/// A profile stores these texts, so a gap that is reworded is no longer recognised in older files.
inline constexpr std::array gap_names{
    "traffic with spawned or connected jobs",
    "barriers and all-to-all reductions on intercommunicators",
    "any use of MPI 4 functions: the runtime was built for an older MPI library",
    "calls made while memory was exhausted",
    "the names of phases beyond the first 64, which count as 'main'",
    "declared topologies beyond a rank's first 64",
    "MPI sessions that began after all earlier ones had ended",
    "messages sent from inside other MPI calls, as by callbacks, or after an error handler jumped out",
    "calls whose communicator or datatype another thread freed meanwhile",
    "the other ranks: each ran alone, as the launcher belongs to another MPI library",
    "any calls through pointers that the program took from the MPI library before MPI_Init, as with ctypes",
    "any NCCL operations within a host that a CUDA graph or a copy engine ran",
    "the traffic of NCCL or RCCL, which was not collected",
    "the traffic of NCCL or RCCL, since its one profiler plugin was another",
    "the traffic of NCCL or RCCL, which has neither version 4 nor 5 of the profiler interface",
    "the traffic of NCCL communicators that were made before MPI_Init",
    "the traffic of NCCL communicators whose members are not all known",
    "NCCL operations of an unknown kind",
    "the traffic of NVSHMEM"};
static_assert(gap_names.size() == static_cast<std::size_t>(Gap::nvshmem) + 1);

inline const char* name_of(Gap gap) { return gap_names[static_cast<std::size_t>(gap)]; }

inline std::optional<Gap> gap_named(std::string_view text) {
  for (std::size_t gap = 0; gap < gap_names.size(); ++gap) {
    if (text == gap_names[gap]) return static_cast<Gap>(gap);
  }
  return std::nullopt;
}

}  // namespace rankfit::parts
