#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/error.hpp"

namespace rankfit {

inline constexpr std::size_t max_hosts = std::size_t{1} << 20;

/// Expands a list in Slurm's notation: "n[08-10],gpu1" is n08 n09 n10 gpu1. Order and repeats are kept.
/// Commas and blanks separate the items.
std::vector<std::string> expand_host_list(std::string_view list, const Where& where);

}  // namespace rankfit
