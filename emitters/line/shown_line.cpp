#include "emitters/line/shown_line.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

#include "core/text.hpp"
#include "profiler/parts/variable_values.hpp"

namespace rankfit {
namespace {

using Reference = std::function<std::string(const parts::VariableValue&)>;

std::string line_with(const Launch& launch, const Reference& reference) {
  const std::vector<parts::VariableValue> values = parts::private_values(launch.command);
  auto value = values.begin();
  Command shown;
  for (const Variable& setting : launch.environment)
    shown.push_back(setting.name + "=" + shell_word(setting.value));
  for (std::size_t i = 0; i < launch.command.size(); ++i) {
    const std::string_view word = launch.command[i];
    std::string& text = shown.emplace_back();
    std::size_t at = 0;
    for (; value != values.end() && value->word == i; at = (value++)->end) {
      if (value->begin > at) text += shell_word(word.substr(at, value->begin - at));
      text += fmt::format("\"${}\"", reference(*value));
    }
    if (at < word.size() || text.empty()) text += shell_word(word.substr(at));
  }
  return fmt::to_string(fmt::join(shown, " "));
}

}  // namespace

std::string shown_line(const Command& command) { return shown_line(Launch{command, {}}); }

std::string shown_line(const Launch& launch) {
  return line_with({parts::without_private_values(launch.command), launch.environment},
                   &parts::VariableValue::name);
}

std::string shown_line(const Launch& launch, const std::function<std::string(const std::string&)>& keep) {
  return line_with(launch, [&](const parts::VariableValue& value) {
    return fmt::format(
        "(cat {})",
        shell_word(keep(launch.command[value.word].substr(value.begin, value.end - value.begin))));
  });
}

std::string note_on_variables(const Command& command) {
  std::set<std::string> names;
  for (const parts::VariableValue& value : parts::private_values(command)) names.insert(value.name);
  if (names.empty()) return "";
  return fmt::format("the values of variables are not shown; export {} before you use the launch line",
                     fmt::join(names, ", "));
}

}  // namespace rankfit
