#include "report/html/page.hpp"

#include <fmt/format.h>
#include <yaml-cpp/binary.h>
#include <zlib.h>

#include <map>
#include <ostream>

#include "report/html/assets.hpp"

namespace rankfit {
namespace {

std::string as_html_text(std::string_view text) {
  std::string escaped;
  for (const char letter : text)
    escaped += letter == '<' ? "&lt;" : letter == '&' ? "&amp;" : std::string(1, letter);
  return escaped;
}

std::string dumped(const nlohmann::ordered_json& value) {
  return value.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

/// Without a '<', no name can end the element that holds the data.
std::string as_script_data(const nlohmann::ordered_json& value) {
  std::string escaped;
  for (const char letter : dumped(value)) escaped += letter == '<' ? "\\u003c" : std::string(1, letter);
  return escaped;
}

std::string compressed(const std::string& text) {
  constexpr int level = 4;  // higher ones take several times as long on digits, for a few percent
  uLongf size = ::compressBound(text.size());
  std::vector<Bytef> bytes(size);
  if (::compress2(bytes.data(), &size, reinterpret_cast<const Bytef*>(text.data()), text.size(), level) !=
      Z_OK)
    throw std::bad_alloc();
  return YAML::EncodeBase64(bytes.data(), size);
}

}  // namespace

void require_pages(const Where& where) {
  if (assets::d3.empty())
    throw InputError(
        where, "this rankfit was built without d3, which draws its pages",
        "install Debian's node-d3, or give CMake -DRANKFIT_D3=/path/to/d3.min.js, and build it again");
}

void write_page(std::ostream& out, const Page& page) {
  const std::map<std::string_view, std::string> parts{
      {"kind", page.kind},
      {"title", as_html_text(page.title)},
      {"text", as_html_text(page.text)},
      {"figures", as_script_data(page.figures)},
      {"details", compressed(dumped(page.details))},
      {"style", fmt::format("<style>{}</style>", assets::style)},
      {"d3", std::string(assets::d3)},
      {"import_map", fmt::format(R"(<script type="importmap">{}</script>)", assets::import_map)},
      {"style_hash", std::string(assets::style_hash)},
      {"import_map_hash", std::string(assets::import_map_hash)},
      {"d3_hash", std::string(assets::d3_hash)}};
  // One pass over the template alone, so that what is put in is never taken for a mark.
  std::string_view rest = assets::html;
  for (std::size_t mark = 0; (mark = rest.find("__")) != std::string_view::npos;) {
    const std::size_t end = rest.find("__", mark + 2);
    out << rest.substr(0, mark) << parts.at(rest.substr(mark + 2, end - mark - 2));
    rest.remove_prefix(end + 2);
  }
  out << rest;
}

}  // namespace rankfit
