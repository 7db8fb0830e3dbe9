#pragma once

#include <string>
#include <vector>

// A launch line may pass tokens and passwords to the ranks. Of its variables, only the names are stored or
// shown.
namespace rankfit::parts {

/// Where a command has the value of a variable.
struct VariableValue {
  std::string name;
  std::size_t word;
  std::size_t begin;
  std::size_t end;
  bool is_in_shell_line;  // as after 'sh -c'; the value then has its quotes
};

/// In order. It leaves out the variables that bear on placement, which docs/profile-format.md lists. It goes
/// by the words alone, so that it serves the options of a launcher that rankfit does not know.
std::vector<VariableValue> private_values(const std::vector<std::string>& command);

/// With $NAME in the place of each of those values.
std::vector<std::string> without_private_values(std::vector<std::string> command);

}  // namespace rankfit::parts
