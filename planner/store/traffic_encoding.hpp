#pragma once

#include <filesystem>
#include <optional>
#include <ostream>

#include "core/traffic.hpp"

// Traffic in a binary form that is quick to read, with checksums.
namespace rankfit {

void encode_traffic(const Traffic& traffic, std::ostream& out);

/// Nothing if the file is missing or damaged.
std::optional<Traffic> decode_traffic(const std::filesystem::path& path);

}  // namespace rankfit
