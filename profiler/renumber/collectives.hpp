#pragma once

#include <cstddef>
#include <string>

// Collectives on the real world, with rank 0 as their root, in which a waiting rank sleeps. One that waited
// inside MPI would spin, and take the CPU from the planner or from a rank that shares it.
namespace rankfit::renumber {

void broadcast(void* data, std::size_t bytes);

/// Rank 0 gets the texts of all ranks, joined in their order.
std::string gather_text(std::string own, int rank, int ranks);

}  // namespace rankfit::renumber
