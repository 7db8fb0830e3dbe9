#include "emitters/launch_line.hpp"

#include <algorithm>

#include "core/text.hpp"

namespace rankfit {

std::string Variable::merged_with(std::string_view existing) const {
  return is_path_list && !existing.empty() ? value + ":" + std::string(existing) : value;
}

std::string Option::value() const {
  if (words.size() > 1) return words.back();
  const std::size_t end = words.front().find(name) + name.size();
  return words.front().substr(words.front()[end] == '=' ? end + 1 : end);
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
  constexpr std::string_view prefixes =
      "env time timeout nice ionice nohup stdbuf taskset numactl chrt setsid salloc";
  const auto file_of = [](std::string_view word) { return word.substr(word.rfind('/') + 1); };
  for (std::size_t i = 0; i < command.size(); ++i) {
    const std::string_view file = file_of(command[i]);
    const std::size_t dot = file.find('.');
    const bool is_setting = command[i].find('=') < command[i].find('/');
    const bool has_known_suffix =
        dot == std::string_view::npos || is_among(file.substr(dot + 1), "openmpi mpich hydra");
    if (!is_setting && has_known_suffix && is_among(file.substr(0, dot), launchers)) return i;
    // The arguments of any other program are its own affair.
    if ((i == 0 || command[i].starts_with("./")) && !is_among(file, prefixes)) break;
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
