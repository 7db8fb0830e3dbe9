#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace rankfit {

inline constexpr std::uint32_t max_matrix_slots = 8192;

/// The distances of a machine that is not a tree, from each slot to each. The diagonal is zero.
struct DistanceMatrix {
  std::uint32_t slots = 0;
  std::vector<std::uint32_t> distances;  // row by row
  bool is_symmetric = true;

  std::uint32_t at(std::uint32_t from, std::uint32_t to) const {
    return distances[std::size_t{from} * slots + to];
  }
  /// The matrix of these slots alone.
  DistanceMatrix among(std::span<const std::uint32_t> chosen) const;

  std::span<const std::uint32_t> row(std::uint32_t from) const {
    return std::span(distances).subspan(std::size_t{from} * slots, slots);
  }
};

/// Reads a Matrix Market file. A pair that it leaves out has the distance zero.
DistanceMatrix read_distance_matrix(const std::string& path);

}  // namespace rankfit
