#pragma once

#include <vector>

#include "heuristics/problem.hpp"

namespace rankfit {

/// The most slots for which arrays of slots by slots are quicker than the sparse graph.
inline constexpr std::uint32_t max_dense_slots = 256;

/// A square array whose rows are padded for vector instructions.
class Square {
 public:
  explicit Square(std::uint32_t size)
      : blocks_per_row_((size + block_size - 1) / block_size), blocks_(size * blocks_per_row_) {}

  std::size_t width() const { return blocks_per_row_ * block_size; }
  float* operator[](std::size_t row) { return &blocks_[row * blocks_per_row_].values[0]; }
  const float* operator[](std::size_t row) const { return &blocks_[row * blocks_per_row_].values[0]; }

 private:
  static constexpr std::size_t block_size = 16;
  struct alignas(block_size * sizeof(float)) Block {
    float values[block_size];
  };

  std::size_t blocks_per_row_;
  std::vector<Block> blocks_;
};

/// A problem on any machine as a quadratic assignment: silent ranks are added to fill the spare slots.
struct DenseProblem {
  explicit DenseProblem(const Problem& problem);

  /// Rank i on slot k pays weights[j][i] * distances[slot of j][k] for each rank j.
  struct Term {
    Square weights;
    Square distances;
  };

  std::uint32_t size;
  std::uint32_t ranks;      // the real ones, which come first
  std::vector<Term> terms;  // the symmetric part, and the rest if the distances have one
};

/// An assignment with what each rank would cost on each slot, so that a swap is priced in constant time.
/// Costs are rounded, so the caller checks the result.
class DenseState {
 public:
  /// The placement may leave out the silent ranks.
  DenseState(const DenseProblem& problem, Placement placement);

  const DenseProblem& problem() const { return problem_; }
  const Placement& placement() const { return placement_; }

  /// Above that of the first placement.
  double cost() const { return cost_; }

  /// The steps taken so far, in the units of `Search::work`, for the swaps and for `count_prices`.
  double work() const { return work_; }
  void count_prices(std::size_t count) { work_ += static_cast<double>(count) / 4; }

  /// How much the cost rises if the two trade slots.
  float loss(Vertex a, Vertex b) const {
    const DenseProblem::Term& term = problem_.terms.front();
    const std::uint32_t here = placement_[a].value;
    const std::uint32_t there = placement_[b].value;
    return (costs_[a][there] - costs_[a][here]) + (costs_[b][here] - costs_[b][there]) +
           2 * term.weights[a][b] * term.distances[here][there];
  }

  void swap(Vertex a, Vertex b);

  /// Drops the rounding errors that swaps have piled up.
  void recompute();

 private:
  const DenseProblem& problem_;
  Placement placement_;
  Square costs_;
  double cost_ = 0;
  double work_ = 0;
};

}  // namespace rankfit
