#include "topology/distance_matrix.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "core/matrix/matrix_market.hpp"
#include "core/text.hpp"
#include "topology/machine.hpp"

namespace rankfit {

DistanceMatrix DistanceMatrix::among(std::span<const std::uint32_t> chosen) const {
  DistanceMatrix part{static_cast<std::uint32_t>(chosen.size()), {}, is_symmetric};
  part.distances.reserve(chosen.size() * chosen.size());
  for (const std::uint32_t from : chosen) {
    for (const std::uint32_t to : chosen) part.distances.push_back(at(from, to));
  }
  return part;
}

DistanceMatrix read_distance_matrix(const std::string& path) {
  LineReader lines(path);
  if (lowercase(lines.next().value_or("")).find("pattern") != std::string::npos)
    lines.fail("a pattern matrix has no distances", "give the distance of every pair of slots");
  lines.put_back();

  DistanceMatrix matrix;
  std::array<bool, 2> triangle_seen{};
  read_matrix_entries(
      lines, {"slot", "the distance", "DISTANCE", max_matrix_slots, max_distance},
      [&](std::uint32_t slots) {
        matrix = {slots, std::vector<std::uint32_t>(std::size_t{slots} * slots, 0)};
      },
      [&](std::uint32_t from, std::uint32_t to, FileValue value) {
        if (value.fraction > 0) lines.fail("the distance is not a whole number", "scale or round the matrix");
        const std::uint64_t distance = value.whole;
        if (from == to || distance == 0) return;
        std::uint32_t& entry = matrix.distances[std::size_t{from} * matrix.slots + to];
        if (entry != 0 && entry != distance) {
          lines.fail(fmt::format("row {} and column {} have a distance already", from + 1, to + 1),
                     "give each pair once");
        }
        entry = static_cast<std::uint32_t>(distance);
        triangle_seen[from < to ? 0 : 1] = true;
      });
  if (triangle_seen[0] != triangle_seen[1]) {
    throw InputError({path}, "all distances are on one side of the diagonal, so the way back would be free",
                     "declare the matrix 'symmetric'");
  }
  // A list of a network's links would pass for a machine in which all but the neighbours are close.
  if (const auto zeros = std::ranges::count(matrix.distances, 0U) - matrix.slots;
      matrix.slots > 3 && triangle_seen[0] && 2 * zeros >= std::int64_t{matrix.slots} * (matrix.slots - 1)) {
    throw InputError({path}, "half of the pairs of slots, or more, have no distance",
                     "give the distance of every pair, not only of neighbours");
  }
  for (std::uint32_t from = 0; from < matrix.slots; ++from) {
    if (matrix.slots > 2 && triangle_seen[0] && std::ranges::max(matrix.row(from)) == 0)
      throw InputError({path}, fmt::format("row {} has no distances", from + 1),
                       "give the distance of every pair");
    for (std::uint32_t to = 0; to < from; ++to)
      matrix.is_symmetric = matrix.is_symmetric && matrix.at(from, to) == matrix.at(to, from);
  }
  return matrix;
}

}  // namespace rankfit
