#include "emitters/launch_line.hpp"

#include <unistd.h>

#include <algorithm>

#include "core/process/environment.hpp"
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

std::string LaunchLine::variable(const std::string& name) const {
  std::string value(environment(name));
  for (std::size_t i = 0; i < head.size(); ++i) {
    if (head[i].starts_with(name + "=")) value = head[i].substr(name.size() + 1);
    if (head[i] == name && i > 0 && head[i - 1] == "-u") value.clear();
  }
  return value;
}

Command LaunchLine::variables_from(std::string_view prefix) const {
  Command settings = head;
  for (char** entry = environ; *entry != nullptr; ++entry) settings.emplace_back(*entry);
  Command names;
  for (const std::string& setting : settings) {
    const std::string name = setting.substr(0, setting.find('='));
    if (name.starts_with(prefix) && std::ranges::count(names, name) == 0 && !variable(name).empty())
      names.push_back(name);
  }
  return names;
}

void LaunchLine::remove_options(std::string_view names) {
  for (Section& section : sections) section.remove_options(names);
}

void LaunchLine::put_before_programs(const Command& wrapper) {
  for (Section& section : sections) {
    const bool has_marker = !section.program.empty() && section.program.front() == "--";
    section.program.insert(section.program.begin() + (has_marker ? 1 : 0), wrapper.begin(), wrapper.end());
  }
}

Launch LaunchLine::launch(std::vector<Variable> settings, const Command& unset) const {
  const std::size_t launcher = head.size() - (head.back() == "run" ? 2 : 1);
  if (unset.empty() && (launcher == 0 || settings.empty())) return {words(), std::move(settings)};
  Command prefix{"env"};
  for (const std::string& name : unset) prefix.insert(prefix.end(), {"-u", name});
  for (const Variable& setting : settings) prefix.push_back(setting.name + "=" + setting.value);
  Command command = words();
  command.insert(command.begin() + static_cast<std::ptrdiff_t>(launcher), prefix.begin(), prefix.end());
  return {command, {}};
}

OptionShape long_option(std::string_view word, bool (*takes_value)(std::string_view name)) {
  const std::string_view body = word.substr(std::min(word.find_first_not_of('-'), word.size()));
  const std::string name(body.substr(0, body.find('=')));
  return {name, name.size() == body.size() && takes_value(name) ? 1U : 0U};
}

OptionShape getopt_option(std::string_view word, std::string_view short_with_values,
                          std::string_view switches) {
  if (word.starts_with("--")) {
    const std::size_t equals = word.find('=');
    const std::string name(word.substr(2, equals - 2));
    return {name, equals == std::string_view::npos && !is_among(name, switches) ? 1U : 0U};
  }
  const std::size_t valued = word.find_first_of(short_with_values);
  return {std::string(word.substr(valued == std::string_view::npos ? 1 : valued, 1)),
          valued == word.size() - 1 ? 1U : 0U};
}

std::string_view file_name_of(std::string_view path) { return path.substr(path.rfind('/') + 1); }

std::optional<std::size_t> find_launcher(const Command& command, std::string_view launchers) {
  constexpr std::string_view prefixes =
      "env time timeout nice ionice nohup stdbuf taskset numactl chrt setsid salloc";

  for (std::size_t i = 0; i < command.size(); ++i) {
    const std::string_view file = file_name_of(command[i]);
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
      OptionShape shape = syntax(*word, word + 1 == command.end() ? "" : std::string_view(word[1]));
      const auto end = word + std::min(static_cast<std::ptrdiff_t>(shape.values) + 1, command.end() - word);
      section.options.push_back({std::move(shape.name), {word, end}});
      word = end;
    } else {
      section.program.push_back(*word++);
    }
  }
  return line;
}

Command with_env_for_settings(Command command) {
  if (command.front().find('=') < command.front().find('/')) command.insert(command.begin(), "env");
  return command;
}

std::string shell_line(const Command& command) {
  std::string line;
  for (const std::string& word : command) line += (line.empty() ? "" : " ") + shell_word(word);
  return line;
}

}  // namespace rankfit
