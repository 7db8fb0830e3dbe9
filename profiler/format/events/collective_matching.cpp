#include <algorithm>
#include <bit>
#include <map>
#include <tuple>

#include "profiler/format/events/matching.hpp"

namespace rankfit {
namespace {

using schema::EventKind;
using Shape = Stretch::Collective::Shape;

/// One member's entry into a collective.
struct Entry {
  const RankEvent* event;
  Rank rank;
  std::size_t index;
};

/// Calls whose sizes differ by less than a sixteenth share a pattern.
std::uint64_t rounded_size(std::uint64_t bytes) {
  const int spare_bits = std::max(0, static_cast<int>(std::bit_width(bytes)) - 5);
  return bytes >> spare_bits << spare_bits;
}

/// A large broadcast is often an exchange of pieces among all members, and a large message holds up its
/// sender.
bool goes_one_way(const Traffic& traffic, Shape shape, Rank root) {
  return traffic.all_to_alls.empty() && std::ranges::none_of(traffic.flows, [&](const Flow& flow) {
           return (shape == Shape::from_root ? flow.to : flow.from) == root ||
                  flow.volume.bytes >
                      Stretch::largest_eager_message * std::max<std::uint64_t>(1, flow.volume.messages);
         });
}

class CollectiveMatcher {
 public:
  CollectiveMatcher(std::span<StretchEvents> ranks, const MpiLibrary& library, Stretch& stretch)
      : ranks_(ranks), library_(library), stretch_(stretch) {}

  void add(std::vector<Entry>& entries) {
    std::ranges::sort(entries, {}, [](const Entry& entry) { return entry.event->position; });
    const RankEvent& first = *entries.front().event;
    // MPI returns at once from a collective without data.
    if (entries.size() != first.members || first.members < 2 ||
        (first.operation != nullptr && first.amount == 0 && first.operation->name != "barrier"))
      return;
    std::vector<Rank> members;
    for (const Entry& entry : entries) {
      if (entry.event->position != members.size() || entry.event->operation != first.operation) return;
      members.push_back(entry.rank);
    }
    std::vector<Rank> sorted = members;
    std::ranges::sort(sorted);
    if (std::ranges::adjacent_find(sorted) != sorted.end()) return;

    for (const Entry& entry : entries)
      ranks_[entry.rank.value].items[entry.index] = static_cast<std::uint32_t>(stretch_.collectives.size());
    const std::uint32_t pattern = first.operation != nullptr ? pattern_by_algorithm(first, members)
                                                             : pattern_by_blocks(entries, members);
    const Rank root = members[first.peer];
    const bool is_one_way =
        first.shape != Shape::all && goes_one_way(stretch_.patterns[pattern].traffic, first.shape, root);
    stretch_.collectives.push_back({is_one_way ? first.shape : Shape::all, root, first.members, pattern});
  }

 private:
  TrafficBuilder new_traffic() const { return {static_cast<std::uint32_t>(ranks_.size()), "the profile"}; }

  std::uint32_t keep(Stretch::Pattern pattern) {
    stretch_.patterns.push_back(std::move(pattern));
    return static_cast<std::uint32_t>(stretch_.patterns.size() - 1);
  }

  std::uint32_t pattern_by_algorithm(const RankEvent& call, std::span<const Rank> members) {
    const auto [known, is_new] = patterns_.try_emplace(
        {call.communicator, call.members, call.operation, call.peer, rounded_size(call.amount)});
    if (!is_new) return known->second;
    TrafficBuilder traffic = new_traffic();
    const Series series{static_cast<std::uint32_t>(call.peer), call.amount, 1};
    call.operation->algorithm(library_)(Pattern(members, series, traffic));
    const std::string_view name = call.operation->name;
    const bool is_personal = name == "alltoall" || name == "gather" || name == "scatter";
    return known->second = keep({std::move(traffic).finish(), false, !is_personal});
  }

  /// Rows that are the same for each receiver become one all-to-all of their mean size.
  std::uint32_t pattern_by_blocks(std::span<const Entry> entries, const std::vector<Rank>& members) {
    TrafficBuilder traffic = new_traffic();
    WideCount row_bytes = 0;
    for (const Entry& entry : entries) {
      for (const RankEvent& block : ranks_[entry.rank.value].events.subspan(entry.index + 1)) {
        if (block.kind != EventKind::block) break;
        if (block.peer == schema::any) row_bytes += block.amount;
        if (block.peer != schema::any && block.peer < std::ssize(members))
          traffic.add(entry.rank, members[block.peer], block.amount, 1);
      }
    }
    if (row_bytes > 0) traffic.add_all_to_all(members, row_bytes / members.size(), 1);
    return keep({std::move(traffic).finish(), true});
  }

  std::span<StretchEvents> ranks_;
  const MpiLibrary& library_;
  Stretch& stretch_;
  std::map<std::tuple<std::uint32_t, std::uint32_t, const Operation*, std::int32_t, std::uint64_t>,
           std::uint32_t>
      patterns_;
};

}  // namespace

void match_collectives(std::span<StretchEvents> ranks, const MpiLibrary& library, Stretch& stretch) {
  std::map<std::tuple<std::uint32_t, std::uint32_t, std::uint32_t>, std::vector<Entry>> calls;
  for (std::uint32_t rank = 0; rank < ranks.size(); ++rank) {
    for (std::size_t i = 0; i < ranks[rank].events.size(); ++i) {
      if (const RankEvent& event = ranks[rank].events[i]; event.kind == EventKind::collective)
        calls[{event.communicator, event.members, event.number}].push_back({&event, Rank(rank), i});
    }
  }
  CollectiveMatcher matcher(ranks, library, stretch);
  for (auto& [key, entries] : calls) matcher.add(entries);
}

}  // namespace rankfit
