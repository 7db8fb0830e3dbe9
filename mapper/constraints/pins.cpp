#include "mapper/constraints/pins.hpp"

#include <algorithm>

#include "heuristics/refine/swap.hpp"
#include "mapper/host_arrangement.hpp"

namespace rankfit {
namespace {

/// Whether the two runs of slots have the same borders at all levels below `level`, and like nodes.
bool are_alike(const Machine& machine, SlotRange a, SlotRange b, std::size_t level) {
  if (a.size() != b.size()) return false;
  for (std::uint32_t i = 0; i < a.size(); ++i) {
    const Slot in_a(a.begin + i);
    const Slot in_b(b.begin + i);
    if (&machine.node_of(machine.host_of(in_a)) != &machine.node_of(machine.host_of(in_b))) return false;
    for (std::size_t inner = 0; inner < level; ++inner) {
      if (machine.group_around(in_a, inner).begin - a.begin !=
          machine.group_around(in_b, inner).begin - b.begin)
        return false;
    }
  }
  return true;
}

class SlotSwapper {
 public:
  SlotSwapper(const Machine& machine, Placement& placement)
      : placement_(placement), occupants_(machine.slots(), vacant), is_settled_(machine.slots(), false) {
    for (Vertex rank = 0; rank < placement.size(); ++rank) occupants_[placement[rank].value] = rank;
  }

  bool has_settled(SlotRange slots) const {
    return std::find(is_settled_.begin() + slots.begin, is_settled_.begin() + slots.end, true) !=
           is_settled_.begin() + slots.end;
  }
  void settle(Slot slot) { is_settled_[slot.value] = true; }

  void swap_slots(std::uint32_t first_a, std::uint32_t first_b, std::uint32_t count) {
    for (std::uint32_t i = 0; i < count; ++i) {
      std::swap(occupants_[first_a + i], occupants_[first_b + i]);
      for (const std::uint32_t slot : {first_a + i, first_b + i}) {
        if (occupants_[slot] != vacant) placement_[occupants_[slot]] = Slot(slot);
      }
    }
  }

 private:
  static constexpr Vertex vacant = ~0U;

  Placement& placement_;
  std::vector<Vertex> occupants_;
  std::vector<bool> is_settled_;
};

}  // namespace

void restore_pinned(const std::vector<bool>& is_pinned, const Placement& pinned_slots, const Problem& problem,
                    const Search& search, Placement& placement) {
  const Machine& machine = problem.machine;
  const std::size_t levels = machine.physical_levels().size();
  const Weight before = problem.cost(placement);
  SlotSwapper swapper(machine, placement);
  for (Vertex rank = 0; rank < problem.ranks(); ++rank) {
    if (!is_pinned[rank]) continue;
    for (std::size_t level = levels; level-- > 0;) {
      const SlotRange here = machine.group_around(placement[rank], level);
      const SlotRange home = machine.group_around(pinned_slots[rank], level);
      if (here.begin != home.begin && !swapper.has_settled(home) && !swapper.has_settled(here) &&
          are_alike(machine, here, home, level))
        swapper.swap_slots(here.begin, home.begin, here.size());
    }
    swapper.swap_slots(placement[rank].value, pinned_slots[rank].value, 1);
    swapper.settle(pinned_slots[rank]);
  }
  if (levels == 0) return;
  if (machine.parts().host_distances || problem.cost(placement) > before)
    anneal_hosts_around(is_pinned, problem, search, placement);
  if (!machine.parts().host_distances && problem.cost(placement) > before)
    swap_all_but(is_pinned, problem, search, placement);
}

}  // namespace rankfit
