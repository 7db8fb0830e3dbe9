#pragma once

#include <string>

#include "analysis/call_tree.hpp"
#include "report/text/support/table.hpp"

// For the tables of a report that name places in the code.
namespace rankfit {

std::string share_text(double share);

/// Templates make names of any length, and the end of a path tells more than its start.
std::string head_of(const std::string& text, std::size_t longest = 60);
std::string tail_of(const std::string& location);

/// The program's own line on that path.
std::string place_of(const CallTree& tree, CallTree::Node node);

/// Nothing of a table without rows.
void write_start_of(std::ostream& out, Table table, std::size_t text_columns, std::size_t most_rows);

}  // namespace rankfit
