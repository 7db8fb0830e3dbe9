#pragma once

#include <string_view>

// Defined in a source that embed.cmake writes.
namespace rankfit::assets {

extern const std::string_view html;
extern const std::string_view style;
extern const std::string_view script;
extern const std::string_view d3;  // empty if it was not found

}  // namespace rankfit::assets
