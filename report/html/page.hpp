#pragma once

#include <nlohmann/json.hpp>

#include <iosfwd>
#include <string>

#include "core/error.hpp"

namespace rankfit {

/// One HTML file, which the scripts in web/ draw. web/types.d.ts describes its data.
struct Page {
  std::string kind;  // the command that writes it
  std::string title;
  std::string text;                // for a reader without scripts
  nlohmann::ordered_json figures;  // as --json has them
  nlohmann::ordered_json details;  // what only the plots need; it is compressed
};

/// Throws if this rankfit was built without d3.
void require_pages(const Where& where);

void write_page(std::ostream& out, const Page& page);

}  // namespace rankfit
