#include "planner/job_constraints.hpp"

#include <algorithm>

#include "core/parameter.hpp"
#include "core/text.hpp"

namespace rankfit {
namespace {

std::vector<Rank> pinned_ranks(const JobLayout& layout, const SearchOptions& search) {
  // Rank 0 often reads files that only the first host has.
  if (!search.pinned) return std::vector<Rank>(layout.delivery == Delivery::by_run ? 1 : 0, Rank(0));
  std::vector<Rank> ranks;
  for (const std::uint32_t rank : *search.pinned) {
    require_within(rank, 0, layout.job.ranks - 1, "rank", {name_of(Parameter::pin)});
    ranks.emplace_back(rank);
  }
  return ranks;
}

std::vector<std::vector<Slot>> slots_by_host(const Machine& machine, const Placement& placement) {
  std::vector<std::vector<Slot>> slots(machine.hosts().size());
  for (const Slot slot : placement) slots[machine.host_of(slot)].push_back(slot);
  return slots;
}

/// The first rule that applies is the strictest, and so stands for the later ones too.
void add_launcher_rules(const JobLayout& layout, const PlanOptions& options, Constraints& constraints) {
  using RankOrder = Constraints::RankOrder;
  const Machine& machine = layout.machine;
  if (layout.format.launcher == nullptr) return;
  const DefaultPolicy policy = layout.format.launcher->policy(layout.job);
  const bool is_run = layout.delivery == Delivery::by_run;
  const bool has_gpus = !std::ranges::all_of(machine.parts().nodes, &std::vector<Device>::empty, &Node::gpus);

  if (is_run && has_gpus && !options.devices.gpu && !constraints.may_pack) {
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
  const bool is_abstract = layout.delivery != Delivery::by_run &&
                           (profile.loads.empty() || layout.machine.parts().fills_in_slot_order);
  Constraints constraints{
      .may_pack = (options.search.may_pack || is_abstract) && layout.format.holds != Format::Holds::order,
      .pinned = pinned_ranks(layout, options.search)};
  if (!profile.loads.empty()) constraints.peak_memory.resize(layout.job.ranks);
  for (const RankLoad& load : profile.loads)
    constraints.peak_memory[load.rank.value] = load.peak_memory_bytes;
  add_launcher_rules(layout, options, constraints);
  return constraints;
}

}  // namespace rankfit
