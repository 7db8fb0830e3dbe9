#include "planner/evidence/flaws.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "core/text.hpp"
#include "profiler/parts/gaps.hpp"

namespace rankfit {
namespace {

/// Of a rank that is killed, only the last snapshot is left. The pauses between snapshots double up to 30 s.
constexpr double shortest_snapshot = 30;

/// Reading and passing on an input takes less, for the mean rank.
constexpr double least_bytes = 16 << 10;
constexpr double least_messages = 200;

bool hides_traffic(const Unrecorded& missing) {
  return missing.gap != parts::Gap::further_phases && missing.gap != parts::Gap::further_topologies &&
         missing.gap != parts::Gap::nccl_within_hosts && missing.gap != parts::Gap::early_pointers;
}

}  // namespace

double run_seconds(const Profile& profile) {
  double sum = 0;
  for (const RankLoad& load : profile.loads) sum += load.wall_seconds;
  return profile.loads.empty() ? 0 : sum / static_cast<double>(profile.loads.size());
}

double communication_share(const Profile& profile) {
  double working = 0;
  for (const RankLoad& load : profile.loads) working = std::max(working, load.working_seconds());
  const double seconds = run_seconds(profile);
  return seconds > working ? 1 - working / seconds : 0;
}

std::optional<std::string> flaw_of_run(const Profile& profile, Outcome outcome) {
  if (outcome == Outcome::failed) return "the job failed";
  if (profile.missing_ranks > 0)
    return fmt::format("{} of its {} ranks left no record", profile.missing_ranks, profile.traffic.ranks);
  if (profile.complete && outcome == Outcome::completed) return std::nullopt;
  const bool has_snapshots = !profile.snapshot_coverage.empty();
  if (run_seconds(profile) < (has_snapshots ? shortest_snapshot : shortest_stopped_run))
    return outcome == Outcome::stopped
               ? fmt::format("the job was stopped within {} s, and so may still have been starting",
                             shortest_stopped_run)
               : "the job ended early, without MPI_Finalize";
  if (has_snapshots && std::ranges::min(profile.snapshot_coverage) < 0.5)
    return "ranks were killed, and lost most of their records";
  return std::nullopt;
}

std::optional<std::string> flaw_of_traffic(const Profile& profile, const TrafficSignature& signature) {
  if (const auto gap = std::ranges::find_if(profile.unrecorded, hides_traffic);
      gap != profile.unrecorded.end())
    return "the profile lacks " + printable(gap->text);
  const double ranks = profile.traffic.ranks;
  if (ranks > 1 && signature.bytes < least_bytes * ranks && signature.messages < least_messages * ranks)
    return "the ranks sent each other no more than a start-up takes";
  return std::nullopt;
}

std::optional<std::string> tie_to_hosts(const Profile& profile) {
  if (profile.local_files.empty() || std::ranges::all_of(profile.loads, [&](const RankLoad& load) {
        return load.host == profile.loads.front().host;
      }))
    return std::nullopt;
  std::map<std::pair<std::string_view, std::uint64_t>, std::set<std::string_view>> hosts_with_copy;
  for (const LocalFile& file : profile.local_files) {
    const auto load = std::ranges::lower_bound(profile.loads, file.rank, {}, &RankLoad::rank);
    if (file.digest && load != profile.loads.end())
      hosts_with_copy[{file.path, *file.digest}].insert(load->host);
  }
  for (const LocalFile& file : profile.local_files) {
    // Rank 0 is pinned instead.
    if (file.rank.value == 0 || (file.digest && hosts_with_copy[{file.path, *file.digest}].size() > 1))
      continue;
    return fmt::format("rank {} {} {} on its host's own disk, and would miss it on another host",
                       file.rank.value, file.digest ? "reads" : "leaves", printable(file.path));
  }
  return std::nullopt;
}

}  // namespace rankfit
