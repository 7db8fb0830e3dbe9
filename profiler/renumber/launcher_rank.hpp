#pragma once

#include <cstdint>
#include <vector>

#include "profiler/renumber/protocol.hpp"

// After renumbering, the rank in the launcher's variables is no longer MPI's. This is about who reads it.
namespace rankfit::renumber {

/// A call of getenv for one of those variables.
struct RankRead {
  const char* variable;
  const void* caller;
};

/// Those so far.
std::vector<RankRead> rank_reads();

/// Adds what the wrappers before this program have left: their mark, and their variables.
void describe_wrappers(Process& process);

/// Whether the program was started with its MPI library, and did not load it later.
bool was_linked_with_mpi();

/// Makes those variables that have the launcher's rank show the new one, for code that the audit cannot see,
/// such as an input file or a child process.
void show_new_rank(int launchers_rank, int new_rank);

/// While one exists, they have the launcher's again, as the MPI library needs to reach its launcher.
class LaunchersRankShown {
 public:
  LaunchersRankShown();
  LaunchersRankShown(const LaunchersRankShown&) = delete;
  LaunchersRankShown& operator=(const LaunchersRankShown&) = delete;
  ~LaunchersRankShown();
};

}  // namespace rankfit::renumber
