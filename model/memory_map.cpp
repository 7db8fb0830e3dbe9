#include "model/memory_map.hpp"

#include <algorithm>

namespace rankfit {

MemoryMap::MemoryMap(const Machine& machine) {
  const MachineParts& parts = machine.parts();
  const double share = parts.speeds.bandwidth("memory");
  const double of_a_core = parts.speeds.bandwidth("memory_core");
  const double of_a_cache = parts.speeds.bandwidth("memory_l3");
  // A slot that is wider than a domain or a cache draws on all that it covers.
  const auto add_way = [&](CoreRange cores, double least_rate) {
    const double width = std::max(cores.size(), parts.cores_per_rank);
    seconds_per_byte_.push_back(1 / std::max(width * share, width / cores.size() * least_rate));
    return ways() - 1;
  };
  ways_of_slot_.reserve(machine.slots());
  for (std::uint32_t host = 0; host < machine.hosts().size(); ++host) {
    const Node& node = machine.node_of(host);
    CoreRange domain{};
    CoreRange cache{};
    std::array<std::uint32_t, 2> ways{};
    for (Slot slot(machine.slots_of_host(host).begin); slot.value < machine.slots_of_host(host).end;
         ++slot.value) {
      const std::uint32_t core = machine.first_core(slot);
      if (core >= domain.end) ways[0] = add_way(domain = node.memory_domain_around(core), of_a_core);
      if (core >= cache.end) {
        cache = node.l3_group_around(core);
        ways[1] = cache.size() < domain.size() ? add_way(cache, of_a_cache) : none;
      }
      ways_of_slot_.push_back(ways);
    }
  }
}

}  // namespace rankfit
