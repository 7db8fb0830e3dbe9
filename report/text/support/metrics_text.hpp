#pragma once

#include <string>

#include "core/ids.hpp"
#include "topology/machine.hpp"

namespace rankfit {

/// A line of a summary.
std::string labelled(std::string_view label, std::string_view text);

/// "gap 12.5%: at most that is left to gain", of the cost.
std::string gap(WideCount lower_bound, WideCount cost);

/// "32 ranks on 4 hosts with 32 slots; distances: package 1, node 10, network 100".
std::string describe_problem(std::uint32_t ranks, const Machine& machine);

/// The machine alone.
std::string describe_machine(const Machine& machine);

}  // namespace rankfit
