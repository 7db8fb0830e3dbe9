#pragma once

#include <iosfwd>

#include "core/io/line_reader.hpp"
#include "topology/machine.hpp"

namespace rankfit {

bool is_rankfile_line(std::string_view line);

/// Passes over nothing unless a rankfile follows.
void skip_rankfile_titles(LineReader& lines);

/// Ranks that are bound to several cores each take a free slot among them, the most narrowly bound first.
Placement read_rankfile(LineReader& lines, const Machine& machine, std::uint32_t ranks);

void write_rankfile(std::ostream& out, const Machine& machine, const Placement& placement);

}  // namespace rankfit
