#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/error.hpp"

namespace rankfit {

inline constexpr std::size_t max_hosts = std::size_t{1} << 20;

/// Expands a list in Slurm's notation: "n[08-10],gpu1" is n08 n09 n10 gpu1. Order and repeats are kept.
/// Commas and blanks separate the items.
std::vector<std::string> expand_host_list(std::string_view list, const Where& where);

/// The reverse, for names without brackets or separators.
std::string compress_host_list(std::span<const std::string> names);

/// With n9 before n10.
void sort_names(std::vector<std::string>& names);

}  // namespace rankfit
