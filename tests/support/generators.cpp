#include "tests/support/generators.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <functional>
#include <numeric>

#include "topology/machine_description.hpp"
#include "topology/network/network_file.hpp"
#include "topology/node/devices.hpp"
#include "topology/node/hwloc_node.hpp"

namespace rankfit::test {
namespace {

Machine table_of(std::uint32_t slots,
                 const std::function<std::uint32_t(std::uint32_t, std::uint32_t)>& distance) {
  DistanceMatrix table{slots, {}};
  for (std::uint32_t from = 0; from < slots; ++from) {
    for (std::uint32_t to = 0; to < slots; ++to) {
      table.distances.push_back(from == to ? 0 : distance(from, to));
      table.is_symmetric = table.is_symmetric && distance(from, to) == distance(to, from);
    }
  }
  MachineParts parts = hierarchy(fmt::format("1:{}", slots)).parts();
  parts.distance_matrix = std::make_shared<DistanceMatrix>(std::move(table));
  return Machine(std::move(parts));
}

}  // namespace

Machine hierarchy(const std::string& counts, const std::string& distances) {
  MachineDescription description;
  description.hierarchy = parse_hierarchy(counts, {"--hierarchy"});
  if (!distances.empty()) description.distances = parse_distances(distances, {"--distances"});
  return Machine(parts_of(description));
}

Machine cluster(const std::string& node, const std::string& hosts, std::uint32_t cores_per_rank,
                const std::string& network) {
  MachineDescription description;
  description.nodes.set_default(load_node(node, {"--node"}));
  description.hosts = parse_hosts(hosts, {"--hosts"});
  description.network = load_network(network);
  return build_machine(parts_of(description), cores_per_rank);
}

Machine random_fabric(Random& random) {
  const std::uint32_t hosts = 2 + random.below(7);
  MachineDescription description;
  Node node = load_node("package:2 core:2", {});
  for (std::uint32_t nic = random.below(4); nic > 0; --nic)
    node.nics.push_back(fabric_adapter(fmt::format("mlx5_{}", nic), 1)),
        node.nics.back().near_cores = {random.below(4)};
  description.nodes.set_default(node);
  description.nodes.set(std::vector<std::string>{"n1"}, load_node("core:3", {}));
  std::string list;
  for (std::uint32_t host = 0; host < hosts; ++host)
    list += fmt::format("n{}{},", host, random.below(4) == 0 ? ":2" : "");
  description.hosts = parse_hosts(list, {});
  std::vector<std::string> names = names_of(*description.hosts);
  random.shuffle(names);
  description.network = regular_tree(names, {1 + random.below(3), 2}, {}, {});
  if (random.below(2) == 0)
    description.network = {"", {}, false, {{{4, 3}, {true, false}, 1 + random.below(2), names}}};
  return Machine(parts_of(description));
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

Machine random_table(Random& random, std::uint32_t slots) {
  const std::uint64_t seed = random.next();
  const bool is_symmetric = random.below(2) == 0;
  return table_of(slots, [&](std::uint32_t from, std::uint32_t to) {
    if (is_symmetric && from > to) std::swap(from, to);
    return Random(Random::derive(seed, from * slots + to)).below(30);
  });
}

Machine torus(std::uint32_t rows, std::uint32_t columns, std::uint32_t slots_per_node) {
  const auto hops = [](std::uint32_t a, std::uint32_t b, std::uint32_t ring) {
    return std::min((a + ring - b) % ring, (b + ring - a) % ring);
  };
  return table_of(rows * columns * slots_per_node, [&](std::uint32_t a, std::uint32_t b) {
    a /= slots_per_node;
    b /= slots_per_node;
    return hops(a / columns, b / columns, rows) + hops(a % columns, b % columns, columns);
  });
}

Machine as_distance_matrix(const Machine& machine) {
  return table_of(machine.slots(),
                  [&](std::uint32_t a, std::uint32_t b) { return machine.distance(Slot(a), Slot(b)); });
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
  if (random.below(3) == 0) traffic.add_all_to_all(members, 1 + random.below(1000), 1);
  return std::move(traffic).finish();
}

Traffic shuffled_grid(std::uint32_t side, std::uint64_t bytes) {
  Random random(7);
  return shuffled_stencil(random, {{side, side}, {bytes, bytes}, true});
}

Traffic shuffled_stencil(Random& random, const Stencil& stencil) {
  const std::uint32_t size =
      std::reduce(stencil.extents.begin(), stencil.extents.end(), 1U, std::multiplies());
  std::vector<Rank> ranks;
  for (Rank rank; rank.value < size; ++rank.value) ranks.push_back(rank);
  random.shuffle(ranks);
  // Each digit of `offset`, in base 3, is a step along one axis: none, forward or back.
  std::uint32_t offsets = 1;
  for (std::size_t axis = 0; axis < stencil.extents.size(); ++axis) offsets *= 3;
  TrafficBuilder traffic(size, "stencil");
  for (std::uint32_t cell = 0; cell < size; ++cell) {
    for (std::uint32_t offset = 1; offset < offsets; ++offset) {
      std::uint32_t partner = 0;
      std::uint64_t bytes = 0;
      int steps = 0;
      bool is_inside = true;
      for (std::uint32_t axis = 0, stride = 1, digits = offset; stride < size;
           digits /= 3, stride *= stencil.extents[axis++]) {
        const std::uint32_t extent = stencil.extents[axis];
        const std::uint32_t place = cell / stride % extent + extent + digits % 3 % 2 - digits % 3 / 2;
        partner += place % extent * stride;
        is_inside = is_inside && (stencil.periodic || place / extent == 1);
        if (digits % 3 != 0) bytes = ++steps == 1 ? stencil.bytes[axis] : stencil.diagonal_bytes;
      }
      if (is_inside && bytes > 0 && cell < partner) traffic.add(ranks[cell], ranks[partner], bytes, 1);
    }
    for (int i = 0; i < 5 && stencil.haze_bytes > 0; ++i)
      traffic.add(ranks[cell], ranks[random.below(size)], stencil.haze_bytes, 1);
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

WideCount least_cost(const Traffic& traffic, const Machine& machine, std::uint32_t ranks_per_host) {
  std::vector<Flow> flows;
  for_each_pair(traffic, [&](const Flow& flow) { flows.push_back(flow); });
  WideCount least = ~WideCount{0};
  Placement placement;
  std::vector<std::uint32_t> crowds(machine.hosts().size());
  const std::function<void(WideCount)> extend = [&](WideCount cost) {
    const std::size_t rank = placement.size();
    if (rank == traffic.ranks) least = std::min(least, cost);
    if (cost >= least) return;
    for (Slot slot; slot.value < machine.slots(); ++slot.value) {
      std::uint32_t& crowd = crowds[machine.host_of(slot)];
      if (crowd == ranks_per_host || std::ranges::count(placement, slot) > 0) continue;
      placement.push_back(slot);
      ++crowd;
      WideCount added = 0;
      for (const Flow& flow : flows) {
        if (std::max(flow.from.value, flow.to.value) == rank)
          added += WideCount{flow.volume.bytes} *
                   machine.exact_distance(placement[flow.from.value], placement[flow.to.value]);
      }
      extend(cost + added);
      --crowd;
      placement.pop_back();
    }
  };
  extend(0);
  return least;
}

WideCount plain_cost(const Traffic& traffic, const Machine& machine, const Placement& placement) {
  WideCount cost = 0;
  for_each_pair(traffic, [&](const Flow& flow) {
    cost += WideCount{flow.volume.bytes} *
            machine.exact_distance(placement[flow.from.value], placement[flow.to.value]);
  });
  return cost;
}

}  // namespace rankfit::test
