#pragma once

#include <functional>
#include <iosfwd>
#include <vector>

#include "core/io/line_reader.hpp"
#include "topology/machine.hpp"

namespace rankfit {

bool is_rankfile_line(std::string_view line);

/// Passes over nothing unless a rankfile follows.
void skip_rankfile_titles(LineReader& lines);

/// Ranks that are bound to several cores each take a free slot among them, the most narrowly bound first.
Placement read_rankfile(LineReader& lines, const Machine& machine, std::uint32_t ranks);

void write_rankfile(std::ostream& out, const Machine& machine, const Placement& placement);

/// The same, with other cores than the machine has for its slots.
using CoresOfSlot = std::function<std::vector<std::uint32_t>(Slot)>;
void write_rankfile_with(std::ostream& out, const Machine& machine, const Placement& placement,
                         const CoresOfSlot& cores);

}  // namespace rankfit
