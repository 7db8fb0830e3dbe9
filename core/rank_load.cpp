#include "core/rank_load.hpp"

#include <algorithm>
#include <limits>

namespace rankfit {

void discount_waits_in_mpi_io(std::span<RankLoad> loads) {
  double least = std::numeric_limits<double>::max();
  double most_other_work = 0;
  for (const RankLoad& load : loads) {
    if (load.mpi_io_seconds <= 0) continue;
    least = std::min(least, load.mpi_io_seconds);
    most_other_work = std::max(most_other_work, load.wall_seconds - load.mpi_seconds);
  }
  for (RankLoad& load : loads) {
    if (load.mpi_io_seconds > 0)
      load.mpi_io_seconds -=
          std::min(load.mpi_io_seconds - least, most_other_work - (load.wall_seconds - load.mpi_seconds));
  }
}

double cores_kept_busy(std::span<const RankLoad> loads) {
  constexpr double shortest_telling_run = 0.1;  // CPU time is counted in ticks
  double most = 0;
  for (const RankLoad& load : loads) {
    if (load.wall_seconds >= shortest_telling_run)
      most = std::max(most, load.cpu_seconds / load.wall_seconds);
  }
  return most;
}

bool waited_for_cpus(std::span<const RankLoad> loads) {
  double excess = 0;
  for (const RankLoad& load : loads) excess += load.cpu_wait_seconds - load.wall_seconds / 5;
  return excess > 0;
}

double longest_seconds(std::span<const RankLoad> loads) {
  double longest = 0;
  for (const RankLoad& load : loads) longest = std::max(longest, load.wall_seconds);
  return longest;
}

std::optional<double> mpi_share(std::span<const RankLoad> loads) {
  double sum = 0;
  for (const RankLoad& load : loads) sum += std::min(load.mpi_seconds, load.wall_seconds);
  const double whole = longest_seconds(loads) * static_cast<double>(loads.size());
  return whole > 0 ? std::optional(sum / whole) : std::nullopt;
}

std::optional<double> communicating_share(std::span<const RankLoad> loads) {
  double wall = 0;
  double mpi = 0;
  for (const RankLoad& load : loads) {
    wall += load.wall_seconds;
    mpi += load.communication_seconds();
  }
  return wall > 0 ? std::optional(std::min(1.0, mpi / wall)) : std::nullopt;
}

}  // namespace rankfit
