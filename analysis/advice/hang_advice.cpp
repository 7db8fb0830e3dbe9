#include "analysis/advice/hang_advice.hpp"

#include <fmt/ranges.h>

#include "analysis/merged_stacks.hpp"
#include "core/parameter.hpp"

namespace rankfit {

void advise_on_hang(const RunData& run, std::vector<Advice>& advice) {
  if (!run.hang) return;
  constexpr std::size_t most_classes = 3;
  Advice& hang = advice.emplace_back(Advice{
      "hang", fmt::format("the job hung: no rank made progress for {}", duration_text(run.hang->timeout)), "",
      "start with the smallest class of ranks: the others are most likely waiting for it", run.seconds()});
  if (run.profile.complete && !run.hang->was_aborted) hang.finding += ", though it went on later";
  const MergedStacks merged = merge_stacks(run.tree, run.stacks);
  std::vector<std::string> classes;
  for (const RankClass& group : merged.classes) {
    if (group.activities.empty() || classes.size() == most_classes) continue;
    const CodeFrame& place = run.tree.frame(run.tree.owner(group.activities.front().node));
    if (!hang.place) hang.place = place;
    classes.push_back(fmt::format("{} {} at {}", group.ranks.phrase(),
                                  activity_text(run.tree, group, group.activities.front()),
                                  place.location().empty() ? "an unknown place" : place.location()));
  }
  hang.evidence = classes.empty() ? "no rank gave its stacks" : fmt::to_string(fmt::join(classes, "; "));
}

}  // namespace rankfit
