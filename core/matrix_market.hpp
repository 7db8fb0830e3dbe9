#pragma once

#include <string_view>

#include "core/line_reader.hpp"
#include "core/traffic.hpp"

namespace rankfit {

bool is_matrix_market_banner(std::string_view line);

/// Reads a square Matrix Market matrix of bytes, with the sender as the row. Repeated entries add up.
Traffic read_matrix_market(LineReader& lines);

}  // namespace rankfit
