// Slurm tells each rank of an arbitrary distribution where all others are, in one text. MPI libraries, and
// the kernel, have only so much room for it.

#include <fmt/format.h>

#include <algorithm>

#include "core/error.hpp"
#include "emitters/files/host_order.hpp"
#include "emitters/launchers/slurm/slurm.hpp"

namespace rankfit {
namespace {

/// The text is "(vector,(FIRST NODE,NODES,RANKS ON EACH),...)".
std::size_t length_with(std::span<const HostRun> runs, std::span<const std::uint32_t> number_of_host) {
  std::size_t length = std::string_view("(vector)").size();
  for (std::size_t first = 0, count = 0; first < runs.size(); first += count) {
    const std::uint32_t start = number_of_host[runs[first].host];
    for (count = 1; first + count < runs.size(); ++count) {
      const HostRun& next = runs[first + count];
      if (number_of_host[next.host] != start + count || next.ranks != runs[first].ranks) break;
    }
    length += fmt::formatted_size(",({},{},{})", start, count, runs[first].ranks);
  }
  return length;
}

}  // namespace

std::size_t node_map_length(const Machine& machine, const Placement& placement) {
  const std::vector<HostRun> runs = host_runs(machine, placement);
  // Slurm's versions number a step's nodes as the job lists them, or as the host file first names them.
  std::vector<std::uint32_t> as_listed;
  for (const Host& host : machine.hosts()) as_listed.push_back(host.position);
  std::vector<std::uint32_t> as_named(machine.hosts().size(), max_ranks);
  std::uint32_t named = 0;
  for (const HostRun& run : runs) {
    if (as_named[run.host] == max_ranks) as_named[run.host] = named++;
  }
  return std::max(length_with(runs, as_listed), length_with(runs, as_named));
}

void require_short_node_map(const Job& job, const Machine& machine, const Placement& placement) {
  // MPICH 4.0 aborts in MPI_Init from 919 characters. Under PMIx the text is a variable, which takes 128 KiB.
  const std::size_t longest = job.library.abi == MpiLibrary::Abi::open_mpi ? 130'000 : 900;
  if (const std::size_t length = node_map_length(machine, placement); length > longest)
    throw InputError(
        {"srun"},
        fmt::format("its map of this order would have {} characters, and MPI_Init may fail beyond {}", length,
                    longest),
        "let rankfit renumber the ranks inside MPI");
}

}  // namespace rankfit
