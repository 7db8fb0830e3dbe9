#include "planner/history/campaign.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace rankfit {
namespace {

constexpr std::size_t other_values = 2;
/// Once a value has changed the traffic after all, the aspect must prove itself anew.
constexpr std::size_t other_values_after_surprise = 8;

struct Variant {
  const Recording& recording;
  std::vector<Difference> changes;
};

/// The values that each aspect has had without an effect on the traffic.
class HarmlessValues {
 public:
  /// Of the recordings that are later than `since`.
  HarmlessValues(const Recording& anchor, std::span<const Variant> variants, const std::string& since) {
    for (const auto& [recording, changes] : variants) {
      if (recording.name.id <= since || !is_same_traffic(anchor.traffic, recording.traffic)) continue;
      for (const Difference& change : changes) values_[change.aspect].insert(change.value);
    }
  }

  bool cover(std::span<const Difference> changes, std::size_t count) const {
    return std::ranges::all_of(changes, [&](const Difference& change) {
      const Aspect& aspect = change.aspect;
      const bool is_within_file = aspect.kind == Aspect::Kind::lines || aspect.kind == Aspect::Kind::time;
      return count_of(aspect) >= count ||
             (is_within_file && count_of({Aspect::Kind::contents, aspect.place}) >= count);
    });
  }

 private:
  std::size_t count_of(const Aspect& aspect) const {
    return values_.contains(aspect) ? values_.at(aspect).size() : 0;
  }

  std::map<Aspect, std::set<std::uint64_t>> values_;
};

bool can_vary(std::span<const Difference> changes) {
  return changes.empty() || !changes.front().aspect.always_counts();
}

}  // namespace

bool is_variant_of(const Recording& anchor, std::span<const Difference> changes,
                   std::span<const Recording> recordings) {
  const auto is_unknown = [](const auto& input) { return input.second.kind == FileState::Kind::unknown; };
  if (!anchor.flaw.empty() || !can_vary(changes) || std::ranges::any_of(anchor.identity.inputs, is_unknown))
    return false;
  std::vector<Variant> variants;
  for (const Recording& other : recordings) {
    if (&other == &anchor || other.identity.ranks != anchor.identity.ranks) continue;
    if (Variant variant{other, differences(anchor.identity, other.identity)}; can_vary(variant.changes))
      variants.push_back(std::move(variant));
  }
  const HarmlessValues harmless(anchor, variants, "");
  if (!harmless.cover(changes, other_values)) return false;
  std::string last_surprise;
  for (const auto& [recording, its_changes] : variants) {
    if (!is_like_traffic(anchor.traffic, recording.traffic) && harmless.cover(its_changes, other_values))
      last_surprise = std::max(last_surprise, recording.name.id);
  }
  return last_surprise.empty() ||
         HarmlessValues(anchor, variants, last_surprise).cover(changes, other_values_after_surprise);
}

}  // namespace rankfit
