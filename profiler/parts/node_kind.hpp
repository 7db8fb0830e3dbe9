#pragma once

#include <cstdint>
#include <string>

namespace rankfit::parts {

/// The start of a file; empty if it cannot be read.
std::string read_start(const std::string& path, std::size_t most = 4096);

/// The same for nodes with the same processors and layout.
std::uint32_t node_kind();

}  // namespace rankfit::parts
