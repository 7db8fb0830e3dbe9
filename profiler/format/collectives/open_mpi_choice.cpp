#include <algorithm>
#include <bit>
#include <initializer_list>

#include "profiler/format/collectives/algorithm_choice.hpp"

// What the "tuned" component of Open MPI 4.1.4 picks, as observed for each number of ranks and size.
namespace rankfit::open_mpi {
namespace {

using namespace algorithms;

constexpr std::uint64_t k = 1024;
constexpr std::uint64_t m = k * k;

struct Step {
  std::uint64_t from_bytes;
  Algorithm* algorithm;
};
struct Row {
  std::uint32_t from_ranks;
  std::initializer_list<Step> steps;
};

/// Runs the last step that the size reaches, of the last row that the ranks reach.
void choose(const Pattern& pattern, std::uint64_t bytes, std::initializer_list<Row> rows) {
  Algorithm* chosen = nullptr;
  for (const Row& row : rows) {
    for (const Step& step : row.steps) {
      if (pattern.size() >= row.from_ranks && bytes >= step.from_bytes) chosen = step.algorithm;
    }
  }
  if (chosen != nullptr) chosen(pattern);
}

void choose(const Pattern& pattern, std::initializer_list<Row> rows) {
  choose(pattern, pattern.block_bytes(), rows);
}

/// Algorithms that split the data need an element for each part. The profile does not say how large one
/// is, so it is taken for a double.
std::uint64_t elements(const Pattern& pattern) { return pattern.block_bytes() / sizeof(double); }

void ring_if_divisible(const Pattern& pattern) {
  (elements(pattern) >= pattern.size() ? ring_allreduce : doubling_allreduce)(pattern);
}

void halving_if_divisible(const Pattern& pattern) {
  const bool is_divisible = elements(pattern) >= std::bit_floor(pattern.size());
  (is_divisible ? halving_doubling_allreduce_by_halves : both<backwards<flat_tree>, flat_tree>)(pattern);
}

constexpr Algorithm* flat = flat_tree;
constexpr Algorithm* binary = binary_tree;

}  // namespace

// clang-format off
void barrier(const Pattern& pattern) {
  constexpr Algorithm* tree = both<backwards<binomial_tree>, binomial_tree>;
  choose(pattern, {
      {2, {{0, doubling_barrier}}}, {4, {{0, both<backwards<flat>, flat>}}}, {8, {{0, doubling_barrier}}},
      {64, {{0, dissemination}}}, {256, {{0, tree}}}, {512, {{0, dissemination}}}, {1024, {{0, tree}}},
      {4096, {{0, dissemination}}}});
}

void bcast(const Pattern& pattern) {
  constexpr Algorithm* binomial = interleaved_binomial_tree;
  constexpr Algorithm* four = four_nomial_tree;
  constexpr Algorithm* scattered = scatter_doubling_bcast;
  choose(pattern, {
      {2, {{0, chain}, {32, flat}, {256, chain}, {512, flat}, {128 * k, chain}, {256 * k, flat}}},
      {4, {{0, binary}, {64, binomial}, {128, binary}, {2 * k, binomial}, {8 * k, flat}, {m, chain}}},
      {8, {{0, four}, {8, binary}, {64, four}, {4 * k, binary}, {16 * k, binomial}, {32 * k, flat}}},
      {16, {{0, four}, {4 * k, binomial}, {m, scattered}}},
      {32, {{0, binomial}, {2 * k, four}}},
      {64, {{0, four}}},
      {128, {{0, binomial}, {2, binary}, {16 * k, flat}, {32 * k, binary}, {64 * k, four}}},
      {256, {{0, four}, {16 * k, split_binary_bcast}, {32 * k, four}}},
      {1024, {{0, four}, {512 * k, scattered}}},
      {2048, {{0, four}, {256 * k, scattered}}},
      {4096, {{0, four}, {8 * k, binary}, {16 * k, four}, {256 * k, scattered}}}});
}

void reduce(const Pattern& pattern) {
  constexpr Algorithm* binomial = binomial_tree;
  constexpr Algorithm* ordered = in_order_tree;
  choose(pattern.reversed(), {
      {2, {{0, flat}, {16, chain}, {32, flat}, {256 * k, chain}}},
      {4, {{0, binary}, {4 * k, chain}, {64 * k, binomial}, {256 * k, flat}, {512 * k, binomial}, {m, flat}}},
      {8, {{0, binary}, {8 * k, binomial}}},
      {16, {{0, binary}, {4 * k, binomial}}},
      {32, {{0, binomial}}},
      {256, {{0, binomial}, {8 * k, ordered}, {16 * k, binomial}}},
      {512, {{0, binomial}}},
      {2048, {{0, binomial}, {512, ordered}, {k, binomial}, {8 * k, ordered}, {16 * k, binomial}}},
      {4096, {{0, binomial}, {16, ordered}, {32, binomial}, {k, ordered}, {2 * k, binomial}, {8 * k, ordered},
              {16 * k, binomial}}}});
}

void allreduce(const Pattern& pattern) {
  constexpr Algorithm* doubling = doubling_allreduce;
  constexpr Algorithm* ringed = ring_if_divisible;
  constexpr Algorithm* halving = halving_if_divisible;
  constexpr Algorithm* trees = both<reduce, bcast>;
  choose(pattern, {
      {2, {{0, doubling}, {4 * k, ringed}, {8 * k, doubling}, {16 * k, ringed}, {256 * k, halving}}},
      {4, {{0, doubling}, {8 * k, halving}}},
      {16, {{0, doubling}, {4 * k, halving}}},
      {32, {{0, doubling}, {128, halving}}},
      {64, {{0, doubling}, {256 * k, halving}}},
      {128, {{0, trees}, {128 * k, doubling}, {256 * k, halving}}},
      {256, {{0, trees}, {4 * k, halving}}},
      {512, {{0, trees}, {2 * k, doubling}, {16 * k, halving}}},
      {4096, {{0, trees}, {2 * k, doubling}, {32 * k, halving}}}});
}

/// This one goes by the size of all blocks together.
void reduce_scatter(const Pattern& pattern) {
  constexpr Algorithm* halving = halving_reduce_scatter;
  constexpr Algorithm* butterfly = butterfly_reduce_scatter;
  constexpr Algorithm* rooted = both<on_all_blocks<reduce>, flat>;
  choose(pattern, std::min(pattern.block_bytes(), m) * pattern.size(), {
      {2, {{0, ring}, {64 * k, butterfly}, {128 * k, ring}}},
      {4, {{0, rooted}, {8, halving}, {256 * k, ring}}},
      {32, {{0, rooted}, {64, halving}, {2 * k, butterfly}, {512 * k, ring}}},
      {64, {{0, rooted}, {256, halving}, {512, butterfly}, {2 * k, halving}, {4 * k, butterfly}}},
      {128, {{0, rooted}, {256, halving}, {512, butterfly}}},
      {256, {{0, halving}, {k, butterfly}}},
      {512, {{0, halving}, {2 * k, butterfly}, {8 * k, halving}, {16 * k, butterfly}}},
      {1024, {{0, halving}, {4 * k, butterfly}, {16 * k, halving}, {32 * k, butterfly}}},
      {2048, {{0, halving}, {4 * k, butterfly}}},
      {4096, {{0, halving}, {8 * k, butterfly}}}});
}

void reduce_scatter_block(const Pattern& pattern) {
  constexpr Algorithm* halving = halving_reduce_scatter;
  constexpr Algorithm* doubling = doubling_reduce_scatter;
  constexpr Algorithm* rooted = both<on_all_blocks<reduce>, scatter>;
  // For a power of two, this butterfly leaves each result with its owner.
  Algorithm* const butterfly = std::has_single_bit(pattern.size()) ? mirrored_halving_reduce_scatter : butterfly_reduce_scatter;
  choose(pattern, {
      {2, {{0, doubling}, {4, butterfly}, {8, halving}, {16, butterfly}, {128, halving}, {256, butterfly},
           {4 * k, halving}, {8 * k, butterfly}, {128 * k, rooted}}},
      {4, {{0, halving}, {8, doubling}, {32, butterfly}, {256, halving}, {8 * k, butterfly}, {16 * k, halving},
           {m, rooted}}},
      {8, {{0, rooted}, {4, halving}, {32, butterfly}, {128, halving}, {512 * k, rooted}, {4 * m, butterfly}}},
      {16, {{0, rooted}, {32, halving}, {512 * k, rooted}, {2 * m, halving}, {4 * m, butterfly}}},
      {32, {{0, halving}, {4, rooted}, {16, butterfly}, {64 * k, rooted}, {256 * k, butterfly}}}});
}

void gather(const Pattern& pattern) {
  constexpr Algorithm* binomial = backwards<binomial_scatter>;
  constexpr Algorithm* direct = backwards<flat>;
  choose(pattern, {
      {2, {{0, synchronised_gather}, {2, direct}, {128 * k, synchronised_gather}}},
      {4, {{0, binomial}, {k, direct}, {8 * k, binomial}, {32 * k, direct}, {256 * k, synchronised_gather}}},
      {8, {{0, binomial}}},
      {256, {{0, binomial}, {2 * k, direct}, {8 * k, binomial}}},
      {512, {{0, binomial}}}});
}

void scatter(const Pattern& pattern) {
  constexpr Algorithm* binomial = binomial_scatter;
  choose(pattern, {
      {2, {{0, flat}}},
      {4, {{0, binomial}, {2 * k, flat}, {4 * k, binomial}, {8 * k, flat}}},
      {8, {{0, binomial}, {16 * k, flat}}},
      {32, {{0, binomial}, {512, flat}, {8 * k, binomial}, {16 * k, flat}}},
      {64, {{0, binomial}, {512, flat}}}});
}

void allgather(const Pattern& pattern) {
  constexpr Algorithm* doubling = doubling_allgather;
  constexpr Algorithm* bruck = bruck_allgather;
  constexpr Algorithm* neighbours = neighbour_allgather;
  choose(pattern, {
      {2, {{0, doubling}}},
      {32, {{0, doubling}, {k, neighbours}, {64 * k, ring}}},
      {64, {{0, doubling}, {512, neighbours}, {64 * k, ring}}},
      {128, {{0, doubling}, {512, neighbours}, {128 * k, ring}, {512 * k, neighbours}, {m, ring}}},
      {256, {{0, doubling}, {32, bruck}, {128, doubling}, {k, neighbours}, {128 * k, ring}, {512 * k, neighbours},
             {m, ring}}},
      {512, {{0, doubling}, {64, bruck}, {256, doubling}, {2 * k, neighbours}}},
      {1024, {{0, doubling}, {4, bruck}, {8, doubling}, {16, bruck}, {32, doubling}, {256, bruck}, {512, doubling},
              {4 * k, neighbours}}},
      {2048, {{0, bruck}, {32, doubling}, {128, bruck}, {512, doubling}, {4 * k, neighbours}}},
      {4096, {{0, doubling}, {2, bruck}, {8, doubling}, {16, bruck}, {512, doubling}, {4 * k, neighbours}}}});
}

void allgatherv(const Pattern& pattern) {
  constexpr Algorithm* rooted = both<backwards<flat>, on_all_blocks<bcast>>;
  constexpr Algorithm* bruck = bruck_allgather;
  constexpr Algorithm* neighbours = neighbour_allgather;
  choose(pattern, {
      {2, {{0, ring}}},
      {3, {{0, rooted}, {256, neighbours}, {4 * k, ring}, {8 * k, neighbours}, {16 * k, bruck}, {256 * k, neighbours}}},
      {8, {{0, rooted}, {k, bruck}}},
      {16, {{0, rooted}, {128, bruck}, {256 * k, ring}}},
      {32, {{0, rooted}, {256, bruck}, {8 * k, ring}}},
      {64, {{0, rooted}, {256, bruck}, {4 * k, ring}}},
      {128, {{0, bruck}, {k, neighbours}, {64 * k, ring}}},
      {256, {{0, bruck}, {k, ring}}},
      {512, {{0, bruck}, {512, rooted}, {k, bruck}, {4 * k, neighbours}}},
      {1024, {{0, bruck}, {4 * k, neighbours}}}});
}

void alltoall(const Pattern& pattern) {
  constexpr Algorithm* direct = direct_alltoall;
  constexpr Algorithm* bruck = bruck_alltoall;
  choose(pattern, {
      {2, {{0, direct}}}, {16, {{0, direct}, {4, bruck}, {512, direct}}}, {32, {{0, bruck}, {512, direct}}},
      {64, {{0, bruck}, {k, direct}}}, {512, {{0, bruck}, {512, direct}}}, {2048, {{0, bruck}, {k, direct}}},
      {4096, {{0, bruck}, {2 * k, direct}}}});
}
// clang-format on

}  // namespace rankfit::open_mpi
