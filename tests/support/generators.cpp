#include "tests/support/generators.hpp"

#include <fmt/format.h>

#include "topology/machine_description.hpp"

namespace rankfit::test {

Machine hierarchy(const std::string& counts, const std::string& distances) {
  MachineDescription description;
  description.hierarchy = {counts, {"--hierarchy"}};
  if (!distances.empty()) description.distances = {distances, {"--distances"}};
  return build_machine(description);
}

Machine cluster(const std::string& node, const std::string& hosts, std::uint32_t cores_per_rank) {
  MachineDescription description;
  description.node = {node, {"--node"}};
  description.hosts = parse_hosts(hosts, {"--hosts"});
  description.cores_per_rank = cores_per_rank;
  return build_machine(description);
}

Machine random_machine(Random& random) {
  if (random.below(3) == 0) {
    std::string hosts;
    for (std::uint32_t host = random.below(4) + 1; host > 0; --host)
      hosts += fmt::format("n{}:{},", host, 1 + random.below(12));
    return cluster("package:2 l3:2 core:3 pu:2", hosts);
  }
  std::vector<std::uint32_t> counts;
  std::vector<std::uint32_t> distances;
  for (std::uint32_t level = random.below(4) + 1, distance = 0; level > 0; --level) {
    counts.push_back(1 + random.below(4));
    distances.push_back(distance += random.below(50));
  }
  if (random.below(8) == 0) random.shuffle(distances);
  return hierarchy(fmt::format("{}", fmt::join(counts, ":")), fmt::format("{}", fmt::join(distances, ":")));
}

Traffic random_traffic(Random& random, std::uint32_t ranks) {
  TrafficBuilder traffic(ranks, "random");
  const std::uint32_t widest = random.below(50);
  for (std::uint32_t flow = random.below(5 * ranks); flow > 0; --flow) {
    const Rank from(random.below(ranks));
    const Rank to(random.below(ranks));
    traffic.add(from, to, 1 + (random.next() >> (63 - random.below(widest + 1))), 1);
  }
  std::vector<Rank> members;
  for (Rank rank; rank.value < ranks; rank.value += 1 + random.below(3)) members.push_back(rank);
  if (random.below(3) == 0) traffic.add_exchange(members, 1 + random.below(1000), 1);
  return std::move(traffic).finish();
}

Traffic shuffled_grid(std::uint32_t side, std::uint64_t bytes) {
  std::vector<Rank> ranks;
  for (Rank rank; rank.value < side * side; ++rank.value) ranks.push_back(rank);
  Random(7).shuffle(ranks);
  TrafficBuilder traffic(side * side, "grid");
  for (std::uint32_t x = 0; x < side; ++x) {
    for (std::uint32_t y = 0; y < side; ++y) {
      traffic.add(ranks[x * side + y], ranks[(x + 1) % side * side + y], bytes, 1);
      traffic.add(ranks[x * side + y], ranks[x * side + (y + 1) % side], bytes, 1);
    }
  }
  return std::move(traffic).finish();
}

Placement random_placement(Random& random, std::uint32_t ranks, const Machine& machine) {
  Placement placement;
  for (Slot slot; slot.value < machine.slots(); ++slot.value) placement.push_back(slot);
  random.shuffle(placement);
  placement.resize(ranks);
  return placement;
}

WideCount plain_cost(const Traffic& traffic, const Machine& machine, const Placement& placement) {
  WideCount cost = 0;
  for_each_pair(traffic, [&](const Flow& flow) {
    cost +=
        WideCount{flow.volume.bytes} * machine.distance(placement[flow.from.value], placement[flow.to.value]);
  });
  return cost;
}

}  // namespace rankfit::test
