#include "emitters/launch_line.hpp"

#include <algorithm>

#include "core/text.hpp"

namespace rankfit {

std::string Variable::merged_with(std::string_view existing) const {
  return is_path_list && !existing.empty() ? value + ":" + std::string(existing) : value;
}

bool is_among(std::string_view name, std::string_view names) {
  const auto list = words(names);
  return std::ranges::find(list, name) != list.end();
}

bool Section::has_option(std::string_view names) const {
  return std::ranges::any_of(options, [&](const Option& option) { return is_among(option.name, names); });
}

void Section::remove_options(std::string_view names) {
  std::erase_if(options, [&](const Option& option) { return is_among(option.name, names); });
}

Command LaunchLine::words() const {
  Command command = head;
  for (const Section& section : sections) {
    if (&section != &sections.front()) command.emplace_back(":");
    for (const Option& option : section.options)
      command.insert(command.end(), option.words.begin(), option.words.end());
    command.insert(command.end(), section.program.begin(), section.program.end());
  }
  return command;
}

std::optional<std::size_t> find_launcher(const Command& command, std::string_view launchers) {
  for (std::size_t i = 0; i < command.size(); ++i) {
    const std::string_view word = command[i];
    if (word.find_first_of(" =") != std::string_view::npos && !word.starts_with('/')) continue;
    const std::string_view file = word.substr(word.rfind('/') + 1);
    const bool is_script_or_log = is_among(file.substr(file.rfind('.') + 1), "sh bash py log out err txt");
    if (!is_script_or_log && is_among(file.substr(0, file.find('.')), launchers)) return i;
  }
  return std::nullopt;
}

LaunchLine parse_launch_line(const Command& command, std::size_t launcher, OptionSyntax* syntax) {
  auto word = command.begin() + static_cast<std::ptrdiff_t>(launcher) + 1;
  LaunchLine line{{command.begin(), word}, {{}}};
  while (word != command.end()) {
    Section& section = line.sections.back();
    if (*word == ":") {
      line.sections.emplace_back();
      ++word;
    } else if (section.program.empty() && word->starts_with('-') && *word != "--") {
      OptionShape shape = syntax(*word);
      const auto end = word + std::min(static_cast<std::ptrdiff_t>(shape.values) + 1, command.end() - word);
      section.options.push_back({std::move(shape.name), {word, end}});
      word = end;
    } else {
      section.program.push_back(*word++);
    }
  }
  return line;
}

std::string shell_line(const Command& command) {
  std::string line;
  for (const std::string& word : command) line += (line.empty() ? "" : " ") + shell_word(word);
  return line;
}

}  // namespace rankfit
