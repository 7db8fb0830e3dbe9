#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>

#include "core/io/line_reader.hpp"
#include "core/process/environment.hpp"
#include "core/text.hpp"
#include "emitters/launchers/openmpi/openmpi.hpp"

namespace rankfit {
namespace {

constexpr std::string_view environment_list = "mca_base_env_list";

/// "NAME=value" for the ranks, given the user's own "NAME" or "NAME=value" settings, which it takes out.
std::string take_setting(const Variable& variable, Command& settings) {
  std::string existing(environment(variable.name));
  std::erase_if(settings, [&](const std::string& setting) {
    if (setting.starts_with(variable.name + "=")) existing = setting.substr(variable.name.size() + 1);
    return setting.substr(0, setting.find('=')) == variable.name;
  });
  return variable.name + "=" + variable.merged_with(existing);
}

/// Removes the options for which `value_of` has something, and returns those values.
template <class ValueOf>
Command take_options(Section& section, ValueOf value_of) {
  Command values;
  std::erase_if(section.options, [&](const Option& option) {
    const std::optional<std::string> value = value_of(option);
    if (value) values.push_back(*value);
    return value.has_value();
  });
  return values;
}

/// Refuses settings in files that would clash with ours, or hide them, once the job has started.
void check_files(const Section& section, std::span<const Variable> variables) {
  for (const Option& option : section.options) {
    if (option.name == "app") {
      throw InputError({option.value()}, "mpirun passes no variables to the programs of an --app file",
                       "put them on the command line, separated by ':'");
    }
    if (!is_among(option.name, "tune am")) continue;
    const std::string files = option.value();
    for (const std::string_view file : words(files, ",")) {
      if (::access(std::string(file).c_str(), R_OK) != 0) continue;  // mpirun has a search path of its own
      LineReader lines{std::string(file)};
      while (const auto line = lines.next_uncommented()) {
        const auto is_named = [&](const Variable& variable) {
          return line->find(variable.name) != std::string_view::npos;
        };
        if (is_named({std::string(environment_list), ""}) || std::ranges::any_of(variables, is_named)) {
          lines.fail("this setting would clash with the profiler's preload",
                     "move it to mpirun's command line");
        }
      }
    }
  }
}

}  // namespace

Command mpirun_passing(LaunchLine line, std::span<const Variable> variables,
                       const EnvironmentList& configured) {
  std::string list = configured.items;
  std::string delimiter = configured.delimiter;
  for (Section& section : line.sections) {
    check_files(section, variables);
    for (const Option& option : section.options) {
      if (parameter_of(option) == "mca_base_env_list_delimiter") delimiter = option.value();
    }
    for (const std::string& own : take_options(section, [](const Option& option) {
           return parameter_of(option) == environment_list ? std::optional(option.words[2]) : std::nullopt;
         })) {
      list = own;
    }
  }

  // mpirun refuses -x beside an environment list, so that list has to carry the variables.
  if (!list.empty()) {
    const auto items = words(list, delimiter);
    Command settings(items.begin(), items.end());
    for (const Variable& variable : variables) settings.push_back(take_setting(variable, settings));
    std::vector<Option>& options = line.sections.front().options;
    options.insert(
        options.begin(),
        {"mca", {"--mca", std::string(environment_list), fmt::format("{}", fmt::join(settings, delimiter))}});
    return line.words();
  }
  // Each program of the line has its own -x options.
  for (Section& section : line.sections) {
    Command settings = take_options(section, [](const Option& option) {
      return option.name == "x" && option.words.size() == 2 ? std::optional(option.words[1]) : std::nullopt;
    });
    for (const Variable& variable : variables) settings.push_back(take_setting(variable, settings));
    Option passing{"x", {}};
    for (const std::string& setting : settings) passing.words.insert(passing.words.end(), {"-x", setting});
    section.options.insert(section.options.begin(), std::move(passing));
  }
  return line.words();
}

}  // namespace rankfit
