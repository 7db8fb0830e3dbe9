#include "profiler/format/collectives/collectives.hpp"

#include <algorithm>

namespace rankfit {
namespace {

std::vector<Rank> ranks_of(const std::vector<Run>& runs, const Where& where) {
  std::vector<Rank> ranks;
  for (const Run& run : runs) {
    for (std::int64_t i = 0; i < run.count; ++i)
      ranks.emplace_back(static_cast<std::uint32_t>(run.first + i * run.stride));
  }
  std::vector<Rank> sorted = ranks;
  std::ranges::sort(sorted);
  if (std::ranges::adjacent_find(sorted) != sorted.end()) {
    throw InputError(where, "a rank is a member of the collective twice",
                     "copy the profile again, or record it anew");
  }
  return ranks;
}

/// Each root sent the same to all the others. What all the roots have in common is one all-to-all.
void expand_rows(std::span<const Rank> members, std::span<const Series> rows, TrafficBuilder& traffic) {
  std::vector<WideCount> bytes(members.size(), 0);
  std::vector<WideCount> calls(members.size(), 0);
  for (const Series& row : rows) {
    bytes[row.root] += row.bytes;
    calls[row.root] += row.calls;
  }
  const WideCount common_bytes = std::ranges::min(bytes);
  const WideCount common_calls = std::ranges::min(calls);
  traffic.add_all_to_all({members.begin(), members.end()}, common_bytes, common_calls);
  for (std::size_t root = 0; root < members.size(); ++root) {
    if (bytes[root] == common_bytes && calls[root] == common_calls) continue;
    for (const Rank to : members) {
      if (to != members[root])
        traffic.add(members[root], to, bytes[root] - common_bytes, calls[root] - common_calls);
    }
  }
}

}  // namespace

void Collectives::add(const std::vector<Run>& members, const Operation& operation,
                      std::span<const Series> series, const Where& where) {
  std::vector<Series>& all =
      communicators_.try_emplace(members, Communicator{where, {}}).first->second.calls[&operation];
  all.insert(all.end(), series.begin(), series.end());
}

void Collectives::expand(const MpiLibrary& library, TrafficBuilder& traffic) && {
  for (const auto& [runs, communicator] : communicators_) {
    const std::vector<Rank> members = ranks_of(runs, communicator.where);
    if (members.size() < 2) continue;
    for (const auto& [operation, all_series] : communicator.calls) {
      if (operation->is_stored_by_row()) {
        expand_rows(members, all_series, traffic);
        continue;
      }
      for (const Series& series : all_series) {
        // Libraries return at once from a collective without data.
        if (series.calls == 0 || (series.bytes == 0 && operation->name != "barrier")) continue;
        operation->algorithm(library)(Pattern(members, series, traffic));
      }
    }
  }
}

}  // namespace rankfit
