#include "heuristics/support/dense_state.hpp"

#include <algorithm>
#include <array>

namespace rankfit {
namespace {

using Line = std::array<float, max_dense_slots>;

/// Adds factors[i] * row to each row i, and returns how many rows that changed.
#if defined(__x86_64__) && defined(__GLIBC__)
__attribute__((target_clones("avx512f", "avx2", "default")))
#endif
std::size_t
add_products(Square& square, std::uint32_t size, const float* factors, const float* __restrict row) {
  std::array<std::uint32_t, max_dense_slots + 1> rows;
  std::size_t count = 0;
  for (std::uint32_t i = 0; i < size; ++i) {
    rows[count] = i;
    count += factors[i] != 0 ? 1 : 0;
  }
  const std::size_t width = square.width();
  for (std::size_t i = 0; i < count; ++i) {
    float* const __restrict sums = square[rows[i]];
    const float factor = factors[rows[i]];
    for (std::size_t first = 0; first < width; first += 16) {
#pragma omp simd
      for (std::size_t k = 0; k < 16; ++k) sums[first + k] += factor * row[first + k];
    }
  }
  return count;
}

}  // namespace

DenseProblem::DenseProblem(const Problem& problem) : size(problem.machine.slots()), ranks(problem.ranks()) {
  const bool is_skewed = !problem.machine.has_symmetric_distances();
  terms.resize(is_skewed ? 2 : 1, {Square(size), Square(size)});
  for (Vertex v = 0; v < ranks; ++v) {
    for (const Edge& edge : problem.graph.edges(v)) {
      terms[0].weights[v][edge.to] = static_cast<float>(edge.weight);
      if (is_skewed) terms[1].weights[v][edge.to] = static_cast<float>(problem.skew(v, edge.to));
    }
  }
  for (std::uint32_t a = 0; a < size; ++a) {
    for (std::uint32_t b = 0; b < size; ++b) {
      const double there = problem.machine.distance(Slot(a), Slot(b));
      const double back = problem.machine.distance(Slot(b), Slot(a));
      terms[0].distances[a][b] = static_cast<float>((there + back) / 2);
      if (is_skewed) terms[1].distances[a][b] = static_cast<float>((there - back) / 2);
    }
  }
}

DenseState::DenseState(const DenseProblem& problem, Placement placement)
    : problem_(problem), placement_(std::move(placement)), costs_(problem.size) {
  std::vector<bool> taken(problem.size, false);
  for (const Slot slot : placement_) taken[slot.value] = true;
  for (std::uint32_t slot = 0; slot < problem.size; ++slot) {
    if (!taken[slot]) placement_.emplace_back(slot);
  }
  recompute();
}

void DenseState::recompute() {
  costs_ = Square(problem_.size);
  for (const DenseProblem::Term& term : problem_.terms) {
    for (Vertex v = 0; v < problem_.ranks; ++v) {
      const std::size_t rows =
          add_products(costs_, problem_.ranks, term.weights[v], term.distances[placement_[v].value]);
      work_ += static_cast<double>(rows * costs_.width()) / 200;
    }
  }
}

void DenseState::swap(Vertex a, Vertex b) {
  cost_ += loss(a, b);
  for (const DenseProblem::Term& term : problem_.terms) {
    alignas(64) Line factors;
    alignas(64) Line change;
    const float* const from = term.distances[placement_[a].value];
    const float* const to = term.distances[placement_[b].value];
    for (std::size_t i = 0; i < costs_.width(); ++i) {
      factors[i] = term.weights[a][i] - term.weights[b][i];
      change[i] = to[i] - from[i];
    }
    const std::size_t rows = add_products(costs_, problem_.ranks, factors.data(), change.data());
    work_ += 8 + problem_.size / 8.0 + static_cast<double>(rows * costs_.width()) / 200;
  }
  std::swap(placement_[a], placement_[b]);
}

}  // namespace rankfit
