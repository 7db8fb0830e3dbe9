#include "analysis/advice/hang_advice.hpp"

#include <fmt/ranges.h>

#include "analysis/merged_stacks.hpp"
#include "core/parameter.hpp"

namespace rankfit {

namespace {

struct Suspect {
  std::string text;
  CodeFrame place;
};

std::vector<Suspect> smallest_classes(const RunData& run) {
  constexpr std::size_t most_classes = 3;
  std::vector<Suspect> suspects;
  for (const RankClass& group : merge_stacks(run.tree, run.stacks).classes) {
    if (group.activities.empty() || suspects.size() == most_classes) continue;
    const CodeFrame& place = run.tree.frame(run.tree.owner(group.activities.front().node));
    suspects.push_back({fmt::format("{} {} at {}", group.ranks.phrase(),
                                    activity_text(run.tree, group, group.activities.front()),
                                    place.location().empty() ? "an unknown place" : place.location()),
                        place});
  }
  return suspects;
}

}  // namespace

std::string first_suspect_of_hang(const RunData& run) {
  const std::vector<Suspect> suspects = smallest_classes(run);
  return suspects.empty() ? "no rank gave its stacks" : suspects.front().text;
}

void advise_on_hang(const RunData& run, std::vector<Advice>& advice) {
  if (!run.hang) return;
  Advice& hang = advice.emplace_back(Advice{
      "hang", fmt::format("the job hung: no rank made progress for {}", duration_text(run.hang->timeout)), "",
      "start with the smallest class of ranks: the others are most likely waiting for it", run.seconds()});
  if (run.profile.complete && !run.hang->was_aborted) hang.finding += ", though it went on later";
  for (const Suspect& suspect : smallest_classes(run)) {
    if (!hang.place) hang.place = suspect.place;
    hang.evidence += (hang.evidence.empty() ? "" : "; ") + suspect.text;
  }
  if (hang.evidence.empty()) hang.evidence = first_suspect_of_hang(run);
}

}  // namespace rankfit
