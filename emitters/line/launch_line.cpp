#include "emitters/line/launch_line.hpp"

#include <unistd.h>

#include <algorithm>

#include "core/process/environment.hpp"
#include "core/text.hpp"

namespace rankfit {

std::string Variable::merged_with(std::string_view existing) const {
  return is_path_list && !existing.empty() ? value + ":" + std::string(existing) : value;
}

bool Section::has_option(OptionRole role) const {
  return std::ranges::count(options, role, &Option::role) > 0;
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

void LaunchLine::remove_options(std::initializer_list<OptionRole> roles) {
  for (Section& section : sections)
    std::erase_if(section.options,
                  [&](const Option& option) { return std::ranges::count(roles, option.role()) > 0; });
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

LaunchLine parse_launch_line(const Command& command, std::size_t launcher, const OptionTable& table) {
  auto word = command.begin() + static_cast<std::ptrdiff_t>(launcher) + 1;
  LaunchLine line{{command.begin(), word}, {{}}};
  while (word != command.end()) {
    Section& section = line.sections.back();
    if (*word == ":") {
      line.sections.emplace_back();
      ++word;
    } else if (section.program.empty() && word->starts_with('-') && *word != "--") {
      word += std::ssize(section.options.emplace_back(table.parse({word, command.end()})).words);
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
