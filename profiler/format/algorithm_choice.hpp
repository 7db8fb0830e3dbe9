#pragma once

#include <span>
#include <string_view>

#include "profiler/format/algorithms.hpp"

namespace rankfit {

/// What a library chooses its algorithm by.
struct Shape {
  std::uint32_t ranks;
  std::uint64_t block_bytes;
};

/// A kind of collective in a profile.
struct Operation {
  std::string_view name;
  Algorithm* (*choose)(Shape shape);

  /// Each member has a series of its own, as its root: what it sent to each of the others.
  bool is_stored_by_row() const { return choose == nullptr; }

  Algorithm* algorithm(std::string_view /*mpi_library*/, Shape shape) const { return choose(shape); }
};

std::span<const Operation> operations();

}  // namespace rankfit
