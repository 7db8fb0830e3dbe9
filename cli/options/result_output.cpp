#include "cli/options/result_output.hpp"

#include <fmt/format.h>

#include "core/io/output_file.hpp"
#include "core/text.hpp"
#include "report/html/page.hpp"

namespace rankfit {

bool names_a_page(const std::string& file) {
  return lowercase(file).ends_with(".html") || lowercase(file).ends_with(".htm");
}

std::vector<Argument> ResultOutput::arguments() {
  return {
      output_argument("Write a page with plots there; or the text, or the JSON, for .txt and .json", &file_),
      {"--json", "", "All figures, for scripts", &json_}};
}

bool ResultOutput::has_ending(std::string_view ending) const { return lowercase(file_).ends_with(ending); }

bool ResultOutput::wants_page() const {
  return names_a_page(file_) || (!file_.empty() && !wants_json() && !has_ending(".txt"));
}

void ResultOutput::check(const std::vector<std::optional<std::string>>& inputs) const {
  check_output(file_, inputs);
  for (const std::string_view ending : {".pdf", ".png", ".svg", ".csv"}) {
    if (has_ending(ending))
      throw InputError({file_}, "this command does not write that format",
                       "end the name in .html, .json or .txt; a page saves its plots as SVG or PNG");
  }
  if (wants_page()) require_pages({file_});
}

void ResultOutput::write(const Writer& text, const Writer& json, const Writer& page) const {
  write_output(file_, wants_page() ? page : wants_json() ? json : text);
  if (!wants_page() || is_standard_output(file_)) return;
  if (json_) write_output("", json);
  fmt::print(stderr, "rankfit: wrote {}; it opens in any browser, without a network\n", printable(file_));
}

}  // namespace rankfit
