#pragma once

#include <string_view>

// Defined in a source that embed.cmake writes.
namespace rankfit::assets {

extern const std::string_view html;
extern const std::string_view style;
extern const std::string_view import_map;  // JSON, with each module of web/ as a data: URL
extern const std::string_view d3;          // empty if it was not found

// For the content-security policy, which allows inline elements with exactly the texts above.
extern const std::string_view style_hash;
extern const std::string_view import_map_hash;
extern const std::string_view d3_hash;

}  // namespace rankfit::assets
