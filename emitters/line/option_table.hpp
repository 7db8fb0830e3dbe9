#pragma once

#include <array>
#include <span>
#include <string>
#include <string_view>

#include "core/process/command.hpp"

namespace rankfit {

struct LaunchOptions;
struct OptionRule;

/// What an option is for, as far as rankfit replaces or removes options by their purpose.
enum class OptionRole { other, rank_count, placement, binding, cpu_count, output };

/// A launcher's option with its values, as typed.
struct Option {
  /// From "--name=value", "-nvalue" or the last word.
  std::string value() const;
  OptionRole role() const;

  std::string name;  // without dashes or value
  Command words;
  const OptionRule* rule = nullptr;  // null if the launcher's table lacks it
};

/// Notes what an option says about placement.
using OptionEffect = void(const Option& option, LaunchOptions& options);

/// The words that follow an option, unless it has its value after '='.
enum class Takes {
  nothing,
  value,
  name_and_value,
  setting,  ///< "NAME VALUE" or "NAME=VALUE".
};

/// A row of a launcher's table.
struct OptionRule {
  std::string_view names;  // separated by blanks; "name*" stands for all that start so
  Takes takes;
  OptionRole role = OptionRole::other;
  std::array<OptionEffect*, 3> effects{};
};

/// All that rankfit knows of a launcher's options.
struct OptionTable {
  enum class Syntax {
    any_dashes,  ///< "-np 4" or "--np 4". An unknown option takes no value.
    getopt,      ///< "-ln4" or "--ntasks 4". An unknown long option takes a value.
  };

  const OptionRule* find(std::string_view name) const;

  /// The option that the first of these words starts.
  Option parse(std::span<const std::string> words) const;

  /// One that a variable or a file stands for.
  Option implied(std::string_view name, Command words) const {
    return {std::string(name), std::move(words), find(name)};
  }

  Syntax syntax;
  std::span<const OptionRule> rules;
};

}  // namespace rankfit
