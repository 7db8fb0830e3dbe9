#include "heuristics/refine/time/time_search.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "heuristics/construct/multilevel.hpp"
#include "heuristics/refine/time/time_state.hpp"

namespace rankfit {
namespace {

/// J counts with this power in the merit.
constexpr double weight_of_cost = 0.05;
/// Updates of the state that take as long as one step of `Search::work`.
constexpr double updates_per_step = 2;
/// A temperature that only mends what a step before has left out of place.
constexpr double mending_heat = 0.05;

struct Swap {
  Vertex vertex;
  Slot slot;
};

/// Temperatures are shares of one vertex's part of the time.
struct Schedule {
  double hottest;
  double updates;
  double proposals;  // beyond which a small problem gains nothing
};

/// Which vertices may go to which hosts.
class HostConstraints {
 public:
  HostConstraints(std::vector<bool> is_fixed, std::vector<std::int64_t> needs,
                  std::span<const std::int64_t> limits, const TimeState& state)
      : is_fixed_(std::move(is_fixed)), needs_(std::move(needs)), room_(limits.begin(), limits.end()) {
    for (Vertex v = 0; v < needs_.size(); ++v) room_[state.host_of(v)] -= needs_[v];
  }

  /// `b` may be vacant.
  bool allow(Vertex a, std::uint32_t from, Vertex b, std::uint32_t to) const {
    if (!is_fixed_.empty() && (is_fixed_[a] || (b != TimeState::vacant && is_fixed_[b]))) return false;
    const std::int64_t moved = from == to ? 0 : need_of(a) - need_of(b);
    return moved == 0 || std::abs(moved) <= room_[moved > 0 ? to : from];
  }

  void note(Vertex a, std::uint32_t from, Vertex b, std::uint32_t to) {
    if (needs_.empty()) return;
    room_[from] += need_of(a) - need_of(b);
    room_[to] -= need_of(a) - need_of(b);
  }

 private:
  std::int64_t need_of(Vertex v) const { return v < needs_.size() ? needs_[v] : 0; }

  std::vector<bool> is_fixed_;
  std::vector<std::int64_t> needs_;
  std::vector<std::int64_t> room_;
};

/// The norm grows sharper as it cools, so that all loads count at first, and in the end only the peaks.
/// Returns the best placement that a stage ended with, or the start.
template <class Propose>
Placement anneal_time(const Machine& machine, TimeState& state, HostConstraints rules,
                      const Schedule& schedule, const Search& search, Propose propose) {
  constexpr int stages = 48;
  constexpr double cooling = 1.0 / 40;
  constexpr int bluntest = 2;
  constexpr int sharpest = 5;
  constexpr double updates_of_a_proposal = 20;
  constexpr std::size_t proposals_between_looks = 256;  // at the clock
  std::size_t proposals = 0;
  Random random(search.seed);
  Placement best = state.placement();
  const auto merit_now = [&, first_cost = state.value().cost] {
    const TimeState::Peak peak = state.peak();
    return objective_value(peak.communication, peak.node, state.value().cost, first_cost);
  };
  double best_merit = merit_now();
  const auto vertices = static_cast<double>(best.size());
  for (int stage = 0; stage < stages && best_merit > 0 && !search.expired(); ++stage) {
    const double end = static_cast<double>(state.updates()) + schedule.updates / stages;
    state.sharpen(bluntest + stage * (sharpest - bluntest + 1) / stages);
    // Computing may take far longer, but it is the communication that each swap changes.
    const double scale = state.peak().communication;
    const double temperature =
        schedule.hottest * std::pow(cooling, stage / (stages - 1.0)) * scale / vertices;
    const double seconds_per_cost = weight_of_cost * scale / std::max(1.0, state.value().cost);
    for (double turn = 0; turn < schedule.proposals / stages &&
                          static_cast<double>(state.updates()) + turn * updates_of_a_proposal < end;
         ++turn) {
      if (++proposals % proposals_between_looks == 0 && search.expired()) break;
      const std::optional<Swap> swap = propose(random);
      if (!swap) continue;
      const Vertex other = state.occupant(swap->slot);
      const std::uint32_t from = state.host_of(swap->vertex);
      const std::uint32_t to = machine.host_of(swap->slot);
      if (other == swap->vertex || !rules.allow(swap->vertex, from, other, to)) continue;
      const TimeState::Value before = state.value();
      const TimeState::Value after = state.try_swap(swap->vertex, swap->slot);
      const double rise = after.seconds - before.seconds + seconds_per_cost * (after.cost - before.cost);
      if (rise <= 0 || random.fraction() < std::exp(-rise / temperature)) {
        state.keep();
        rules.note(swap->vertex, from, other, to);
      } else {
        state.undo();
      }
    }
    if (const double merit = merit_now(); merit < best_merit) {
      best_merit = merit;
      best = state.placement();
    }
  }
  return best;
}

class TimeSearch {
 public:
  TimeSearch(const TimeProblem& task, Placement& placement)
      : task_(task), machine_(task.problem.machine), placement_(placement) {}

  /// The ranks of each host are one vertex, which sits on its first slot.
  void trade_hosts(const Search& search, double hottest) {
    if (task_.model.links().treats_hosts_alike() || search.expired()) return;
    constexpr Vertex none = TimeState::vacant;
    std::vector<Vertex> unit_on(machine_.hosts().size(), none);
    std::vector<Vertex> unit_of;
    Placement seats;
    for (const Slot slot : placement_) {
      Vertex& unit = unit_on[machine_.host_of(slot)];
      if (unit == none) {
        unit = static_cast<Vertex>(seats.size());
        seats.emplace_back(machine_.group_around(slot, machine_.host_level()).begin);
      }
      unit_of.push_back(unit);
    }
    const auto units = static_cast<std::uint32_t>(seats.size());
    std::vector<bool> is_fixed(units, false);
    std::vector<std::int64_t> needs(task_.memory_needs.empty() ? 0 : units, 0);
    for (Vertex rank = 0; rank < unit_of.size(); ++rank) {
      if (!task_.is_pinned.empty() && task_.is_pinned[rank]) is_fixed[unit_of[rank]] = true;
      if (!needs.empty()) needs[unit_of[rank]] += task_.memory_needs[rank];
    }
    const std::vector<std::vector<std::uint32_t>> classes = machine_.like_hosts();
    std::vector<const std::vector<std::uint32_t>*> class_of(machine_.hosts().size());
    for (const std::vector<std::uint32_t>& like : classes) {
      for (const std::uint32_t host : like) class_of[host] = &like;
    }

    const FlowGraph graph = task_.flows.contracted(unit_of, units);
    std::optional<TimeModel> by_hosts;
    const TimeModel& model = task_.model.links().has_several_nics()
                                 ? by_hosts.emplace(task_.model.with_nics_as_one())
                                 : task_.model;
    TimeState state(model, graph, seats,
                    {setting(model).link_bytes, {}, static_cast<double>(units) / task_.flows.size(), 0});
    const auto hosts = static_cast<double>(machine_.hosts().size());
    const Placement traded =
        anneal_time(machine_, state, HostConstraints(is_fixed, needs, task_.memory_limits, state),
                    {hottest, updates(search), 200.0 * units * hosts}, search, [&](Random& random) {
                      const Vertex unit = random.below(units);
                      const std::vector<std::uint32_t>& like = *class_of[state.host_of(unit)];
                      const std::uint32_t host = like[random.below(static_cast<std::uint32_t>(like.size()))];
                      return std::optional(Swap{unit, Slot(machine_.slots_of_host(host).begin)});
                    });
    for (Vertex rank = 0; rank < unit_of.size(); ++rank)
      placement_[rank].value += traded[unit_of[rank]].value - seats[unit_of[rank]].value;
  }

  void swap_between_hosts(const Search& search, double hottest) {
    swap_ranks(search, hottest,
               [&](const TimeState& state, Random& random) { return across(state, random); });
  }

  void swap_within_hosts(const Search& search, double hottest) {
    swap_ranks(search, hottest, [&](const TimeState& state, Random& random) {
      const Vertex rank = random.below(task_.flows.size());
      return std::optional(Swap{rank, any_slot(state.host_of(rank), random)});
    });
  }

  /// A rank that has come from another host has taken whichever slot it found.
  void tidy_hosts(const Search& search) {
    if (machine_.host_level() == 0 || search.expired()) return;
    const Placement before = placement_;
    resect_groups(task_.problem, search, machine_.host_level(),
                  attempts_within(task_.problem, search.work(task_.problem)), bisect_by_contraction,
                  placement_);
    std::vector<bool> is_restored(machine_.hosts().size(), false);
    for (Vertex rank = 0; rank < task_.is_pinned.size(); ++rank) {
      if (task_.is_pinned[rank] && placement_[rank] != before[rank])
        is_restored[machine_.host_of(before[rank])] = true;
    }
    for (Vertex rank = 0; rank < before.size(); ++rank) {
      if (is_restored[machine_.host_of(before[rank])]) placement_[rank] = before[rank];
    }
  }

 private:
  double updates(const Search& search) const { return updates_per_step * search.work(task_.problem); }

  TimeState::Setting setting(const TimeModel& model) const {
    TimeState::Setting fixed{std::vector<double>(model.links().links().size(), 0),
                             std::vector<double>(placement_.size(), 0), 1, task_.node_weight};
    for (const AllToAll* all_to_all : task_.flows.set_aside())
      model.add_all_to_all(*all_to_all, placement_, fixed.link_bytes, fixed.own_seconds);
    return fixed;
  }

  template <class Propose>
  void swap_ranks(const Search& search, double hottest, Propose propose) {
    if (search.expired()) return;
    TimeState state(task_.model, task_.flows, placement_, setting(task_.model));
    const HostConstraints rules(task_.is_pinned, {task_.memory_needs.begin(), task_.memory_needs.end()},
                                task_.memory_limits, state);
    placement_ = anneal_time(machine_, state, rules, {hottest, updates(search), 5000.0 * task_.flows.size()},
                             search, [&](Random& random) { return propose(state, random); });
  }

  Slot any_slot(std::uint32_t host, Random& random) const {
    const SlotRange slots = machine_.slots_of_host(host);
    return Slot(slots.begin + random.below(slots.size()));
  }

  /// The share of the rank's bytes that it would take off the network by moving to that host.
  double pull(const TimeState& state, Vertex rank, std::uint32_t host) const {
    if (rank == TimeState::vacant) return 0;
    double gain = 0;
    double all = 1;
    for (const FlowEdge& one : task_.flows.of(rank)) {
      const std::uint32_t there = state.host_of(one.with);
      gain += there == host ? one.bytes() : there == state.host_of(rank) ? -one.bytes() : 0;
      all += one.bytes();
    }
    return gain / all;
  }

  /// Mostly to a partner's host, in place of one of the ranks there that are least bound to it.
  std::optional<Swap> across(const TimeState& state, Random& random) const {
    constexpr int tries = 3;
    constexpr double least_pull = -0.5;
    constexpr std::uint32_t turns_for_a_blind_swap = 16;
    const Vertex rank = random.below(task_.flows.size());
    const std::span<const FlowEdge> partners = task_.flows.of(rank);
    if (partners.empty() || random.below(turns_for_a_blind_swap) == 0)
      return Swap{rank, Slot(random.below(machine_.slots()))};
    const std::uint32_t home = state.host_of(rank);
    const std::uint32_t host =
        state.host_of(partners[random.below(static_cast<std::uint32_t>(partners.size()))].with);
    if (host == home) return std::nullopt;
    Swap best{rank, {}};
    double strongest = -std::numeric_limits<double>::infinity();
    for (int i = 0; i < tries; ++i) {
      const Slot slot = any_slot(host, random);
      if (const double strength = pull(state, state.occupant(slot), home); strength > strongest)
        std::tie(strongest, best.slot) = std::pair(strength, slot);
    }
    return strongest + pull(state, rank, host) < least_pull ? std::nullopt : std::optional(best);
  }

  const TimeProblem& task_;
  const Machine& machine_;
  Placement& placement_;
};

}  // namespace

double objective_value(double communication_seconds, double node_seconds, double cost, double baseline_cost) {
  return node_seconds +
         communication_seconds *
             std::pow((1 + std::max(0.0, cost)) / (1 + std::max(0.0, baseline_cost)), weight_of_cost);
}

void refine_for_time(const TimeProblem& task, const Search& search, double heat, Placement& placement) {
  TimeSearch steps(task, placement);
  if (task.problem.machine.hosts().size() > 1) {
    steps.trade_hosts(search.piece(0, 0.25), heat);
    steps.swap_between_hosts(search.piece(1, 0.5), heat);
    steps.trade_hosts(search.piece(2, 0.05), mending_heat);
    steps.swap_between_hosts(search.piece(3, 0.1), mending_heat);
    steps.tidy_hosts(search.piece(4, 0.02));
  }
  steps.swap_within_hosts(search.piece(5, task.problem.machine.hosts().size() > 1 ? 0.08 : 0.5),
                          mending_heat);
}

}  // namespace rankfit
