#include "report/text/support/code_tables.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ostream>

namespace rankfit {

std::string share_text(double share) { return fmt::format("{:.1f}%", 100 * share); }

std::string head_of(const std::string& text, std::size_t longest) {
  return text.size() <= longest ? text : text.substr(0, longest - 3) + "...";
}
std::string tail_of(const std::string& location) {
  constexpr std::size_t longest = 40;
  const std::size_t slash = location.find('/', location.size() - std::min(longest, location.size()));
  return location.size() <= longest || slash == std::string::npos ? location : "..." + location.substr(slash);
}

std::string place_of(const CallTree& tree, CallTree::Node node) {
  return tail_of(tree.frame(tree.owner(node)).location());
}

void write_start_of(std::ostream& out, Table table, std::size_t text_columns, std::size_t most_rows) {
  if (table.size() - 1 > most_rows) table.resize(most_rows + 1);
  if (table.size() > 1) write_aligned(out << '\n', table, text_columns);
}

}  // namespace rankfit
