#include "analysis/advice/advice.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "analysis/advice/balance_advice.hpp"
#include "analysis/advice/binding_advice.hpp"
#include "analysis/lock_groups.hpp"
#include "analysis/merged_stacks.hpp"
#include "analysis/region_groups.hpp"
#include "analysis/views.hpp"
#include "core/text.hpp"

namespace rankfit {
namespace {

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

void advise_on_lines(const RunData& run, std::vector<Advice>& advice) {
  constexpr std::uint64_t least_samples = 20;
  if (!run.sampled_event.empty() || run.sample_count < least_samples) return;
  for (const ViewRow& row : line_view(run, {.least_share = 0.1})) {
    if (!run.tree.is_in_program(row.node)) continue;
    const CodeFrame& place = run.tree.frame(run.tree.owner(row.node));
    const std::string callee = row.self_share < row.share / 2 ? run.tree.callee(row.node) : "";
    const bool is_blocked = run.tree.frame(row.node).origin == CodeFrame::Origin::name;
    advice.push_back(
        {"hot-line",
         fmt::format("one {} takes {:.1f}% of the time{}", place.line != 0 ? "line" : "function",
                     100 * row.share, callee.empty() ? "" : ", mostly in " + callee),
         "its heaviest path is " + run.tree.path_text(row.node),
         is_blocked ? "it sleeps or waits there: look at what it waits for, such as a file or another process"
         : place.line != 0 ? "make it faster, or run it less often"
                           : "compile with -g to see its lines",
         std::min(row.share * run.seconds(), row.time.most), place});
  }
}

void advise_on_locks(const RunData& run, std::vector<Advice>& advice) {
  for (const LockGroup& group : group_locks(run)) {
    if (group.pattern == nullptr) continue;
    std::string evidence = fmt::format("taken {} times, and held for {} each time", group.acquisitions,
                                       duration_text(group.holders_mean_hold));
    if (group.contended > 0) {
      evidence += fmt::format("; threads waited {} times, for {} in all, mostly in {}", group.contended,
                              duration_text(group.wait), run.tree.path_text(group.waiter));
    }
    advice.push_back({"lock", fmt::format("a {} ({})", group.pattern->name, group.kind), evidence,
                      std::string(group.pattern->remedy), group.saving,
                      run.tree.frame(run.tree.owner(group.holder))});
  }
}

void advise_on_regions(const RunData& run, std::vector<Advice>& advice) {
  for (const RegionGroup& region : group_regions(run)) {
    if (region.kind != "parallel" || region.threads <= 1) continue;
    advice.push_back({"threads", "the threads of a parallel region are unbalanced",
                      fmt::format("in its {}, the mean of {:.3g} threads waits for {} ({:.1f}%)",
                                  duration_text(region.seconds), region.threads, duration_text(region.wait),
                                  100 * region.wait / region.seconds),
                      "share its work out evenly, as with schedule(dynamic) or schedule(guided)", region.wait,
                      run.tree.frame(run.tree.owner(region.longest_wait))});
  }
}

}  // namespace

std::span<const AdviceKind> advice_kinds() {
  static constexpr std::array table{
      AdviceKind{"hang", 1, 0},        AdviceKind{"remap", 1, 0},       AdviceKind{"binding", 1, 0.05},
      AdviceKind{"memory", 0.5, 0.05}, AdviceKind{"rebalance", 1, 0.1}, AdviceKind{"serial", 1, 0.1},
      AdviceKind{"threads", 1, 0.1},   AdviceKind{"lock", 1, 0.05},     AdviceKind{"hot-line", 0.15, 0.4}};
  return table;
}

AdviceWeights parse_weights(std::string_view text, const Where& where) {
  AdviceWeights weights;
  for (const std::string_view setting : words(text, ",;")) {
    const std::vector<std::string_view> sides = split(setting, '=');
    const std::string_view number = sides.back();
    double weight = -1;
    if (sides.size() != 2 || std::from_chars(number.begin(), number.end(), weight).ptr != number.end() ||
        !(weight >= 0 && weight <= 1e6))
      throw InputError(where, quote(setting) + " is not a weight",
                       "write KIND=NUMBER, as in remap=2,hot-line=0");
    weights[std::string(find_by_name(advice_kinds(), sides.front(), "kind of advice", where).name)] = weight;
  }
  return weights;
}

std::vector<Advice> advise(const RunData& run, std::vector<Advice> others, const AdviceWeights& weights) {
  constexpr double shortest_run = 0.05;  // a shorter one shows little but its start
  std::vector<Advice> advice = std::move(others);
  advise_on_hang(run, advice);
  // The times of a job that was ended in a hang say only that it hung.
  if (run.seconds() >= shortest_run && (!run.hang || run.profile.complete)) {
    for (const auto find : {advise_on_binding, advise_on_memory, advise_on_ranks, advise_on_serial_code,
                            advise_on_locks, advise_on_regions, advise_on_lines})
      find(run, advice);
  }
  std::erase_if(advice, [&](Advice& one) {
    const AdviceKind& kind = find_by_name(advice_kinds(), one.kind, "kind of advice", {});
    const double weight = weights.contains(one.kind) ? weights.at(one.kind) : kind.weight;
    one.seconds = std::min(one.seconds, run.seconds());
    one.share = run.seconds() > 0 ? one.seconds / run.seconds() : 0;
    one.priority = weight * one.share;
    return weight == 0 || one.share < kind.least_share;
  });
  std::ranges::stable_sort(advice, std::greater(),
                           [](const Advice& one) { return std::pair(one.kind == "hang", one.priority); });
  return advice;
}

}  // namespace rankfit
