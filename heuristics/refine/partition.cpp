#include "heuristics/refine/partition.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <unordered_map>

#include "core/parallel.hpp"
#include "heuristics/refine/region.hpp"
#include "heuristics/support/vertex_heap.hpp"

namespace rankfit {
namespace {

constexpr std::uint32_t nowhere = ~0U;

/// The groups that make up one region.
using Team = std::vector<std::uint32_t>;

struct Move {
  Vertex vertex;
  std::uint32_t to;
};

struct Proposal {
  std::vector<Move> moves;
  Weight gain = 0;
};

class RegionSearch {
 public:
  RegionSearch(Partition& partition, const Search& search)
      : partition_(partition),
        graph_(partition.graph),
        search_(search),
        random_(search.seed),
        team_of_(partition.members.size()),
        position_(graph_.size()) {}

  /// Returns the gain.
  Weight run_round(double work) {
    const std::vector<Team> teams = form_teams();
    const std::size_t runs = teams.size() == 1 ? 2 : 1;
    double vertices = 0;
    for (const std::vector<Vertex>& members : partition_.members)
      vertices += static_cast<double>(members.size());
    const Search round = search_.piece(random_.next());
    std::vector<Proposal> proposals(teams.size() * runs);
    parallel_for(teams.size(), [&](std::size_t team) {
      if (teams[team].size() < 2 || search_.expired()) return;
      const Cutout cutout = cut_out(teams[team]);
      if (cutout.temperature <= 0) return;
      const double run_work = work * cutout.region.vertices() / vertices / static_cast<double>(runs);
      parallel_for(runs, [&](std::size_t run) {
        proposals[team * runs + run] = propose(teams[team], cutout, run_work, round.piece(team * runs + run));
      });
    });
    Weight gain = 0;
    for (std::size_t team = 0; team < teams.size(); ++team) {
      const auto own = std::span(proposals).subspan(team * runs, runs);
      gain += commit(teams[team], std::ranges::max_element(own, {}, &Proposal::gain)->moves);
    }
    return gain;
  }

 private:
  struct Cutout {
    std::vector<Vertex> vertices;
    Region region;
    float temperature = 0;  // about that at which the groups' borders melt
  };

  /// The groups in use, and some empty ones beside them.
  std::vector<std::uint32_t> groups_in_play() const {
    std::vector<std::uint32_t> groups;
    std::uint32_t credit = 0;
    for (std::uint32_t group = 0; group < partition_.members.size(); ++group) {
      if (!partition_.members[group].empty()) {
        ++credit;
      } else if (credit > 0 && partition_.capacities[group] > 0) {
        credit -= std::min(credit, 4U);
      } else {
        continue;
      }
      groups.push_back(group);
    }
    return groups;
  }

  /// Each team grows from one group by the neighbour that is most tied to it.
  std::vector<Team> form_teams() {
    std::vector<std::uint32_t> groups = groups_in_play();

    std::size_t team_count = (groups.size() + max_region_groups - 1) / max_region_groups;
    if (team_count > 1) team_count += team_count % 2;
    const Graph ties = graph_.contracted(partition_.group_of, static_cast<std::uint32_t>(team_of_.size()));
    std::rotate(groups.begin(), groups.begin() + random_.below(static_cast<std::uint32_t>(groups.size())),
                groups.end());
    std::ranges::reverse(groups);
    VertexHeap waiting(ties.size());
    // What a group has to earlier teams draws it too, a little, so that few are left over in odd corners.
    for (const std::uint32_t group : groups) waiting.push(group, 0);
    std::ranges::fill(team_of_, nowhere);
    std::vector<Team> teams(team_count);
    for (std::size_t number = 0; number < team_count; ++number) {
      std::vector<Edge> pulls;
      while (teams[number].size() < (groups.size() + number) / team_count) {
        const std::uint32_t group = teams[number].emplace_back(waiting.pop());
        team_of_[group] = static_cast<std::uint32_t>(number);
        for (const Edge& tie : ties.edges(group)) {
          if (!waiting.contains(tie.to)) continue;
          const auto pull = static_cast<Weight>(static_cast<double>(tie.weight) * (0.5 + random_.fraction()));
          waiting.add_to_key(tie.to, pulls.emplace_back(Edge{tie.to, pull}).weight);
        }
      }
      for (const Edge& pull : pulls) {
        if (waiting.contains(pull.to)) waiting.add_to_key(pull.to, pull.weight / 16 - pull.weight);
      }
    }
    std::ranges::fill(position_, nowhere);
    return teams;
  }

  Cutout cut_out(const Team& team) {
    Cutout cutout;
    Region& region = cutout.region;
    for (const std::uint32_t group : team) {
      for (const Vertex v : partition_.members[group]) {
        position_[v] = region.vertices();
        cutout.vertices.push_back(v);
        region.group_of.push_back(static_cast<std::uint8_t>(region.groups()));
      }
      region.capacities.push_back(partition_.capacities[group]);
      region.distances.push_back(distances_from(group, team));
    }
    double border_weight = 0;
    std::uint32_t border_vertices = 0;
    std::unordered_map<std::uint32_t, Region::Row> known_distances;
    for (const Vertex v : cutout.vertices) {
      Region::Row& outside = region.outside_costs.emplace_back();
      Weight across = 0;
      for (const Edge& edge : graph_.edges(v)) {
        const std::uint32_t group = partition_.group_of[edge.to];
        const auto weight = static_cast<float>(edge.weight);
        across += group != partition_.group_of[v] ? edge.weight : 0;
        if (team_of_[group] == team_of_[team.front()] && position_[edge.to] != nowhere) {
          region.links.push_back({position_[edge.to], weight});
          continue;
        }
        const auto [known, is_new] = known_distances.try_emplace(group);
        if (is_new) known->second = distances_from(group, team);
        for (std::size_t i = 0; i < outside.size(); ++i) outside[i] += weight * known->second[i];
      }
      region.first_link.push_back(static_cast<std::uint32_t>(region.links.size()));
      border_weight += static_cast<double>(across);
      border_vertices += across > 0 ? 1 : 0;
    }
    Weight nearest = max_distance;
    for (const std::uint32_t a : team) {
      for (const std::uint32_t b : team) {
        if (const Weight extra = partition_.distance(a, b) - partition_.distance(a, a); extra > 0)
          nearest = std::min(nearest, extra);
      }
    }
    if (border_vertices > 0 && nearest < max_distance)
      cutout.temperature = static_cast<float>(border_weight / border_vertices * static_cast<double>(nearest));
    return cutout;
  }

  /// Less the greatest, so that the sums of a row stay small enough for a float.
  Region::Row distances_from(std::uint32_t group, const Team& team) const {
    std::array<Weight, max_region_groups> distances{};
    for (std::size_t i = 0; i < team.size(); ++i) distances[i] = partition_.distance(group, team[i]);
    const Weight farthest = std::ranges::max(distances);
    Region::Row row{};
    for (std::size_t i = 0; i < team.size(); ++i) row[i] = static_cast<float>(distances[i] - farthest);
    return row;
  }

  Proposal propose(const Team& team, const Cutout& cutout, double work, const Search& search) const {
    const auto heat = static_cast<float>(std::lerp(0.3, 0.6, Random(search.seed).fraction()));
    const float first = heat * cutout.temperature;
    const std::vector<std::uint8_t> result =
        anneal_region(cutout.region, {first, first / 8, work}, search.piece(0));
    const auto group_after = [&](Vertex v) {
      const std::uint32_t group = partition_.group_of[v];
      return team_of_[group] == team_of_[team.front()] && position_[v] != nowhere ? team[result[position_[v]]]
                                                                                  : group;
    };
    Proposal proposal;
    for (const Vertex v : cutout.vertices) {
      const std::uint32_t from = partition_.group_of[v];
      const std::uint32_t to = group_after(v);
      if (to == from) continue;
      proposal.moves.push_back({v, to});
      for (const Edge& edge : graph_.edges(v)) {
        const std::uint32_t before = partition_.group_of[edge.to];
        const std::uint32_t after = group_after(edge.to);
        if (before != after && edge.to < v) continue;
        proposal.gain += edge.weight * (partition_.distance(from, before) - partition_.distance(to, after));
      }
    }
    return proposal.gain >= 0 ? proposal : Proposal{};
  }

  /// Other regions have changed since the moves were priced, so they are priced again.
  Weight commit(const Team& team, std::vector<Move>& moves) {
    Weight gain = 0;
    for (Move& move : moves) {
      for (const Edge& edge : graph_.edges(move.vertex)) {
        const std::uint32_t other = partition_.group_of[edge.to];
        gain += edge.weight * (partition_.distance(partition_.group_of[move.vertex], other) -
                               partition_.distance(move.to, other));
      }
      std::swap(partition_.group_of[move.vertex], move.to);
    }
    if (gain < 0) {
      for (const Move& undoing : moves) partition_.group_of[undoing.vertex] = undoing.to;
      return 0;
    }
    std::vector<Vertex> vertices;
    for (const std::uint32_t group : team) {
      vertices.insert(vertices.end(), partition_.members[group].begin(), partition_.members[group].end());
      partition_.members[group].clear();
    }
    for (const Vertex v : vertices) partition_.members[partition_.group_of[v]].push_back(v);
    return gain;
  }

  Partition& partition_;
  const Graph& graph_;
  const Search& search_;
  Random random_;
  std::vector<std::uint32_t> team_of_;   // for each group
  std::vector<std::uint32_t> position_;  // of each vertex in its region
};

}  // namespace

Weight improve_partition(Partition& partition, double work, const Search& search) {
  const double size = partition.graph.size() + static_cast<double>(partition.graph.arcs()) / 8;
  const double sweeps = work / size;
  if (sweeps < 20) return 0;
  const int rounds = static_cast<int>(std::clamp(0.06 * std::sqrt(sweeps), 1.0, 400.0));
  RegionSearch regions(partition, search);
  Weight gain = 0;
  for (int round = 0; round < rounds && !search.expired(); ++round) gain += regions.run_round(work / rounds);
  return gain;
}

}  // namespace rankfit
