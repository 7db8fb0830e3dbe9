#include "planner/job_constraints.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "core/gpu_traffic.hpp"
#include "core/parameter.hpp"
#include "core/text.hpp"
#include "planner/layout/rank_gpus.hpp"

namespace rankfit {
namespace {

std::vector<Rank> pinned_ranks(const JobLayout& layout, const SearchOptions& search) {
  // Rank 0 often reads files that only the first host has. The standard input stays with the launcher's.
  const bool keeps_first =
      (search.pinned ? layout.delivery == Delivery::by_renumbering : layout.is_for_run()) ||
      std::ranges::count(layout.profile.local_files, Rank(0), &LocalFile::rank) > 0;
  std::vector<Rank> ranks(keeps_first ? 1 : 0, Rank(0));
  for (const std::uint32_t rank : search.pinned.value_or(std::vector<std::uint32_t>())) {
    require_within(rank, 0, layout.job.ranks - 1, "rank", {name_of(Parameter::pin)});
    if (rank > 0 || !keeps_first) ranks.emplace_back(rank);
  }
  return ranks;
}

std::vector<std::vector<Slot>> slots_by_host(const Machine& machine, const Placement& placement) {
  std::vector<std::vector<Slot>> slots(machine.hosts().size());
  for (const Slot slot : placement) slots[machine.host_of(slot)].push_back(slot);
  return slots;
}

bool has_gpus(const JobLayout& layout) {
  return std::ranges::any_of(layout.machine.parts().nodes,
                             [](const Node& node) { return !node.gpus.empty() || node.visible_gpus > 0; }) ||
         layout.profile.used_gpus();
}

void add_classes(const JobLayout& layout, const PlanOptions& options, Constraints& constraints) {
  GpuChoices gpus{std::vector<std::array<std::uint32_t, 2>>(layout.job.ranks)};
  if (!options.devices.gpu && !options.search.may_pack) gpus = gpu_choices(layout);
  constraints.class_period = gpus.period;
  std::map<std::array<std::uint32_t, 3>, std::uint32_t> numbers;
  for (std::uint32_t rank = 0; rank < layout.job.ranks; ++rank) {
    const std::array key{layout.kinds.empty() ? 0 : layout.kinds[rank], gpus.of_ranks[rank][0],
                         gpus.of_ranks[rank][1]};
    constraints.classes.push_back(numbers.try_emplace(key, numbers.size()).first->second);
  }
  if (numbers.size() == 1) constraints.classes.clear();
  if (numbers.size() > 1) constraints.may_pack = false;
}

/// The first rule that applies is the strictest, and so stands for the later ones too.
void add_launcher_rules(const JobLayout& layout, const PlanOptions& options, Constraints& constraints) {
  using RankOrder = Constraints::RankOrder;
  const Machine& machine = layout.machine;
  if (layout.format.launcher == nullptr) return;
  const DefaultPolicy policy = layout.format.launcher->policy(layout.job);
  const bool is_run = layout.is_for_run();
  if (layout.keeps_slots()) {
    // Under a launcher's own order, a rank's number on its host follows from the order of the host's ranks.
    const bool can_order = layout.delivery == Delivery::by_renumbering ||
                           (layout.format.launcher->reorderer.orders_within_hosts && !has_gpus(layout));
    // Where nothing is known of a node's inside, neighbouring ranks had best stay on neighbouring slots.
    const bool is_blind = machine.host_level() == 0 && machine.hosts().size() > 1 &&
                          constraints.classes.empty() && !options.search.pinned;
    const bool is_free = can_order && !is_blind;
    constraints.granted_slots = slots_by_host(machine, layout.baseline.placement);
    constraints.rank_order = is_free ? RankOrder::free : RankOrder::as_granted;
  } else if (is_run && has_gpus(layout) && !options.devices.gpu && !constraints.may_pack) {
    // On GPU nodes a rank's core and its GPU are often paired by its number on the host, so that stays.
    constraints.granted_slots = slots_by_host(machine, layout.baseline.placement);
    constraints.rank_order = RankOrder::as_granted;
  } else if (is_run && policy.grants_cpus && layout.launch_options.cpus_per_rank) {
    constraints.granted_slots = slots_in_binding_order(machine, policy.binding);
  } else if (layout.format.holds == Format::Holds::order) {
    const Machine filled = machine.limited_to(machine.ranks_per_host(layout.baseline.placement));
    constraints.granted_slots = slots_by_host(
        machine, machine.carried_from(filled, filled.carried_from(machine, layout.baseline.placement)));
  } else if (layout.format.holds == Format::Holds::hosts && layout.delivery == Delivery::launcher_file) {
    constraints.granted_slots = slots_in_binding_order(machine, policy.binding);
    constraints.rank_order = policy.binding == Binding::spread ? RankOrder::by_slot : RankOrder::as_granted;
  }
}

}  // namespace

Constraints constraints_for(const JobLayout& layout, const PlanOptions& options) {
  const Profile& profile = layout.profile;
  // A bare matrix or hierarchy poses an abstract problem, in which every slot is as good as any other.
  const bool is_abstract = !layout.is_for_run() && !options.devices.gpu &&
                           !has_untimed_part(profile.traffic) &&
                           (profile.loads.empty() || layout.machine.parts().fills_in_slot_order);
  Constraints constraints{
      .may_pack = (options.search.may_pack || is_abstract) && layout.format.holds != Format::Holds::order,
      .pinned = pinned_ranks(layout, options.search)};
  if (!profile.loads.empty()) constraints.peak_memory.resize(layout.job.ranks);
  for (const RankLoad& load : profile.loads)
    constraints.peak_memory[load.rank.value] = load.peak_memory_bytes;
  add_classes(layout, options, constraints);
  constraints.keeps_hosts_whole = profile.has_gap(parts::Gap::nccl_within_hosts);
  if (constraints.keeps_hosts_whole) constraints.may_pack = false;
  add_launcher_rules(layout, options, constraints);
  return constraints;
}

}  // namespace rankfit
