#pragma once

#include <cstdint>

#include "heuristics/problem.hpp"

namespace rankfit {

/// Of a search's work.
inline constexpr double share_for_bound = 0.06;

/// A cost that no placement goes under, if it gives no host more than `ranks_per_host`. More effort raises
/// it.
WideCount bound_on_tree(const Problem& problem, std::uint32_t ranks_per_host, const Search& search);

}  // namespace rankfit
