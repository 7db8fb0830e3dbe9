#include <Eigen/Core>
#include <Eigen/Eigenvalues>

#include <algorithm>
#include <numeric>

#include "core/statistics/random.hpp"
#include "heuristics/catalog.hpp"
#include "heuristics/construct/multisection.hpp"

namespace rankfit {
namespace {

using Eigen::Index;
using Eigen::VectorXd;

/// W with its rows and columns divided by the square roots of the degrees. Its largest eigenvector is
/// those roots; the next one, divided by them, is the Fiedler vector of the normalised Laplacian.
class NormalisedAdjacency {
 public:
  explicit NormalisedAdjacency(const Graph& graph) : graph_(graph), roots_(graph.size()) {
    for (Vertex v = 0; v < graph.size(); ++v) {
      Weight degree = 0;
      for (const Edge& edge : graph.edges(v)) degree += edge.weight;
      roots_[v] = std::sqrt(static_cast<double>(std::max<Weight>(degree, 1)));
    }
  }

  const VectorXd& roots() const { return roots_; }

  VectorXd times(const VectorXd& vector) const {
    const VectorXd scaled = vector.cwiseQuotient(roots_);
    VectorXd product(graph_.size());
    for (Vertex v = 0; v < graph_.size(); ++v) {
      double sum = 0;
      for (const Edge& edge : graph_.edges(v)) sum += static_cast<double>(edge.weight) * scaled[edge.to];
      product[v] = sum / roots_[v];
    }
    return product;
  }

 private:
  const Graph& graph_;
  VectorXd roots_;
};

/// By Lanczos iteration. Only the order of the entries matters, so a rough vector is enough.
VectorXd fiedler_vector(const Graph& graph, std::uint64_t seed, const Search& search) {
  const NormalisedAdjacency matrix(graph);
  const VectorXd trivial = matrix.roots().normalized();
  const Index size = graph.size();
  constexpr Index most_basis_entries = Index{1} << 25;
  const auto wanted_steps = static_cast<Index>(8 + 2 * std::sqrt(static_cast<double>(size)));
  const Index most_lanczos_steps = std::min({size - 1, wanted_steps, most_basis_entries / size});

  Random random(seed);
  VectorXd next = VectorXd::NullaryExpr(size, [&] { return random.fraction() - 0.5; });
  next -= next.dot(trivial) * trivial;
  Eigen::MatrixXd basis(size, most_lanczos_steps);
  VectorXd diagonal(most_lanczos_steps);
  VectorXd beside_diagonal(most_lanczos_steps);
  Index steps = 0;
  do {
    basis.col(steps) = next.normalized();
    next = matrix.times(basis.col(steps));
    diagonal[steps] = next.dot(basis.col(steps));
    next -= diagonal[steps] * basis.col(steps);
    if (steps > 0) next -= beside_diagonal[steps - 1] * basis.col(steps - 1);
    next -= next.dot(trivial) * trivial;
    beside_diagonal[steps] = next.norm();
  } while (beside_diagonal[steps++] > 1e-9 && steps < most_lanczos_steps && !search.expired());

  Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver;
  solver.computeFromTridiagonal(diagonal.head(steps), beside_diagonal.head(steps - 1));
  const VectorXd ritz_vector = basis.leftCols(steps) * solver.eigenvectors().col(steps - 1);
  return ritz_vector.cwiseQuotient(matrix.roots());
}

Sides bisect_spectrally(const Split& split, std::uint32_t /*attempt*/, std::uint64_t seed) {
  const VectorXd position = fiedler_vector(split.graph, seed, split.search);
  std::vector<Vertex> order(split.graph.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](Vertex v) { return position[v]; });
  // The vector's sign is arbitrary, which matters when the halves differ in size.
  const Sides forward = cut_order(split.graph, split.size, order);
  std::ranges::reverse(order);
  const Sides backward = cut_order(split.graph, split.size, order);
  return cut_weight(split.graph, backward) < cut_weight(split.graph, forward) ? backward : forward;
}

}  // namespace

Placement map_spectral(const Problem& problem, const Search& search) {
  return multisect(problem, search, search.by_effort(1, 1, 4), bisect_spectrally);
}

}  // namespace rankfit
