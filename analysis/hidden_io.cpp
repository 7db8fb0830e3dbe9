#include "analysis/hidden_io.hpp"

#include <algorithm>

#include "analysis/traffic_picture.hpp"

namespace rankfit {
namespace {

/// A wait does not tell what it waits for, so the bytes must.
bool are_requests_for_files(const RunData& run) {
  double bytes = 0;
  for (const IoCount& count : run.io)
    bytes += count.interface == schema::IoInterface::mpi ? static_cast<double>(count.bytes) : 0;
  return bytes > 10 * total_of(run.profile.traffic).bytes;
}

void add_mpi_io(RunData& run, const std::map<std::uint32_t, FileCalls>& calls) {
  std::vector<RankLoad>& loads = run.profile.loads;
  const bool lacks_field =
      std::ranges::all_of(loads, [](const RankLoad& load) { return load.mpi_io_seconds == 0; });
  const bool counts_requests = are_requests_for_files(run);
  for (RankLoad& load : loads) {
    const auto found = calls.find(load.rank.value);
    if (found == calls.end()) continue;
    const FileCalls& own = found->second;
    const double more =
        (lacks_field ? own.seconds : 0) + (counts_requests && own.has_requests ? own.request_seconds : 0);
    load.mpi_io_seconds = std::min(load.mpi_io_seconds + more, load.mpi_seconds);
  }
  if (lacks_field) discount_waits_in_mpi_io(loads);
}

void add_io_of_other_threads(RunData& run) {
  if (run.io_uses.empty()) return;
  std::map<std::uint32_t, double> seconds;
  for (const IoUse& use : run.io_uses) seconds[use.count.rank] += use.count.seconds;
  for (const IoCount& count : run.io) seconds[count.rank] -= count.seconds;
  for (RankLoad& load : run.profile.loads) {
    if (load.threads.empty()) continue;
    const double asleep = load.computing_seconds() - load.threads.front().cpu_seconds - load.cpu_wait_seconds;
    load.io_seconds += std::max(0.0, std::min(asleep, seconds[load.rank.value]));
  }
}

}  // namespace

void add_hidden_io(RunData& run, const std::map<std::uint32_t, FileCalls>& calls) {
  if (!calls.empty()) add_mpi_io(run, calls);
  add_io_of_other_threads(run);
}

}  // namespace rankfit
