#include "mapper/constraints/rank_classes.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "heuristics/refine/swap.hpp"

namespace rankfit {
namespace {

Traffic traffic_of_periods(const Traffic& traffic, std::uint32_t period) {
  TrafficBuilder builder(traffic.ranks / period, "the traffic");
  for (const Flow& flow : traffic.flows)
    builder.add(Rank(flow.from.value / period), Rank(flow.to.value / period), flow.volume.bytes,
                flow.volume.messages);
  for (const AllToAll& all_to_all : traffic.all_to_alls) {
    std::vector<Rank> members;
    for (const Rank rank : all_to_all.members) {
      if (members.empty() || members.back().value != rank.value / period)
        members.emplace_back(rank.value / period);
    }
    if (members.size() < 2) continue;
    const WideCount each = all_to_all.members.size() / members.size();
    builder.add_all_to_all(std::move(members), each * each * all_to_all.per_pair.bytes,
                           each * each * all_to_all.per_pair.messages);
  }
  return std::move(builder).finish();
}

}  // namespace

void restore_classes(std::span<const std::uint32_t> classes, const Placement& baseline,
                     const std::vector<bool>& is_pinned, const Problem& problem, const Search& search,
                     Placement& placement) {
  const Machine& machine = problem.machine;
  std::vector<std::uint32_t> class_of_slot(machine.slots());
  for (Vertex rank = 0; rank < problem.ranks(); ++rank) class_of_slot[baseline[rank].value] = classes[rank];
  std::vector<Vertex> strays;
  std::vector<Slot> vacant;
  for (Vertex rank = 0; rank < problem.ranks(); ++rank) {
    if (class_of_slot[placement[rank].value] != classes[rank])
      strays.push_back(rank), vacant.push_back(placement[rank]);
  }
  if (strays.empty()) return;

  const Weight before = problem.cost(placement);
  for (std::size_t level = 0; level < machine.levels().size(); ++level) {
    std::multimap<std::pair<std::uint32_t, std::uint32_t>, Slot> by_group_and_class;
    for (const Slot slot : std::exchange(vacant, {}))
      by_group_and_class.emplace(std::pair(machine.group_of(slot, level), class_of_slot[slot.value]), slot);
    std::erase_if(strays, [&](Vertex rank) {
      const auto found = by_group_and_class.find({machine.group_of(placement[rank], level), classes[rank]});
      if (found == by_group_and_class.end()) return false;
      placement[rank] = by_group_and_class.extract(found).mapped();
      return true;
    });
    for (const auto& entry : by_group_and_class) vacant.push_back(entry.second);
  }
  if (!machine.levels_of_one_distance().empty() && problem.cost(placement) > before)
    swap_all_but(is_pinned, problem, search, placement, classes);
}

std::vector<Candidate> trade_whole_periods(std::uint32_t period, const Placement& baseline,
                                           const Problem& problem, const Search& search) {
  const Machine& machine = problem.machine;
  if (period < 2 || problem.ranks() % period != 0 || problem.ranks() == period) return {};
  Placement first_slots;
  for (Vertex rank = 0; rank < problem.ranks(); ++rank) {
    if (rank % period == 0) first_slots.push_back(baseline[rank]);
    if (machine.host_of(baseline[rank]) != machine.host_of(first_slots.back())) return {};
  }
  const Machine coarse = machine.with_only(first_slots);
  const Traffic traffic = traffic_of_periods(problem.traffic, period);
  const Graph graph = graph_for(traffic, coarse);
  const Placement start = coarse.carried_from(machine, first_slots);
  std::vector<std::uint32_t> owner(start.size());
  for (std::uint32_t run = 0; run < start.size(); ++run) owner[start[run].value] = run;

  std::vector<Candidate> candidates =
      methods_for(coarse).portfolio({traffic, graph, coarse}, search, {"default", start});
  for (Candidate& candidate : candidates) {
    Placement whole(problem.ranks());
    for (Vertex rank = 0; rank < problem.ranks(); ++rank)
      whole[rank] = baseline[owner[candidate.placement[rank / period].value] * period + rank % period];
    candidate.placement = std::move(whole);
  }
  return candidates;
}

}  // namespace rankfit
