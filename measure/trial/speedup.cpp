#include "measure/trial/speedup.hpp"

#include <Eigen/Core>

#include <cmath>

#include "core/statistics/student.hpp"

namespace rankfit {

std::optional<Speedup> speedup_of(const Times& usual, const Times& other, std::size_t comparisons) {
  std::vector<double> ratios;
  for (std::size_t round = 0; round < std::min(usual.size(), other.size()); ++round) {
    if (usual[round] && other[round]) ratios.push_back(std::log(*usual[round] / *other[round]));
  }
  if (ratios.empty()) return std::nullopt;
  const Eigen::Map<const Eigen::ArrayXd> logarithms(ratios.data(), std::ssize(ratios));
  const double mean = logarithms.mean();
  const auto rounds = static_cast<double>(ratios.size());
  if (rounds < 2) return Speedup{std::exp(mean), std::nullopt};
  const double error = std::sqrt((logarithms - mean).square().sum() / (rounds - 1) / rounds);
  constexpr double widest = 20;
  const double margin = std::min(
      widest, error * critical_t((1 - trial_confidence) / static_cast<double>(comparisons), rounds - 1));
  return Speedup{std::exp(mean), {{std::exp(mean - margin), std::exp(mean + margin)}}};
}

std::optional<Speedup> geometric_mean_of(const Times& times) {
  return speedup_of(times, Times(times.size(), 1.0), 1);
}

}  // namespace rankfit
