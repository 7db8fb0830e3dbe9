#include "mapper/constraints/whole_hosts.hpp"

#include <map>
#include <set>

namespace rankfit {

Placement with_whole_hosts(const Machine& machine, const Constraints& constraints, const Placement& baseline,
                           const Placement& wanted) {
  const std::vector<std::vector<Rank>> sets = machine.ranks_by_slot(baseline);
  std::vector<std::vector<std::uint32_t>> shapes(sets.size());
  std::map<std::vector<std::uint32_t>, std::set<std::uint32_t>> free_hosts;
  for (std::uint32_t host = 0; host < sets.size(); ++host) {
    shapes[host].push_back(machine.hosts()[host].node);
    for (const Rank rank : sets[host])
      shapes[host].push_back(constraints.classes.empty() ? 0 : constraints.classes[rank.value]);
    free_hosts[shapes[host]].insert(host);
  }
  Placement placement = baseline;
  std::vector<bool> is_placed(sets.size(), false);
  const auto try_to_move = [&](std::uint32_t from, std::uint32_t to) {
    if (is_placed[from] || free_hosts[shapes[from]].erase(to) == 0) return;
    is_placed[from] = true;
    for (std::size_t i = 0; i < sets[from].size(); ++i)
      placement[sets[from][i].value] = baseline[sets[to][i].value];
  };
  for (const Rank rank : constraints.pinned) {
    const std::uint32_t home = machine.host_of(baseline[rank.value]);
    try_to_move(home, home);
  }
  for (std::uint32_t host = 0; host < sets.size(); ++host)
    try_to_move(host, sets[host].empty() ? host : machine.host_of(wanted[sets[host].front().value]));
  for (std::uint32_t host = 0; host < sets.size(); ++host) {
    if (!is_placed[host]) try_to_move(host, *free_hosts[shapes[host]].begin());
  }
  return placement;
}

}  // namespace rankfit
