#include "cli/command_line.hpp"

#include <CLI/CLI.hpp>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <iostream>

#include "cli/features.hpp"
#include "core/matrix/monitoring_files.hpp"
#include "core/parameter.hpp"
#include "core/text.hpp"
#include "profiler/format/nccl/inspector.hpp"
#include "profiler/parts/output_name.hpp"

namespace rankfit {
namespace {

void declare(CLI::App& app, const Argument& argument) {
  std::visit(
      [&]<class Value>(Value* target) {
        if constexpr (std::is_same_v<Value, bool>) {
          app.add_flag(argument.names, *target, argument.help);
        } else if constexpr (std::is_same_v<Value, std::optional<std::string>>) {
          // CLI11 would take an empty value, such as an unset shell variable gives, for no value.
          app.add_option_function<std::string>(
                 argument.names, [target](const std::string& value) { *target = value; }, argument.help)
              ->type_name(argument.value_name);
        } else {
          CLI::Option* option =
              app.add_option(argument.names, *target, argument.help)->type_name(argument.value_name);
          option->required(!argument.names.starts_with('-') && argument.role == Argument::Role::value);
          if constexpr (std::is_same_v<Value, std::string>) option->default_str(*target);
          if (argument.names.starts_with('-'))
            option->allow_extra_args(false);  // a list takes a word each time
        }
      },
      argument.target);
}

void expand_output_names(const std::vector<Argument>& arguments) {
  for (const Argument& argument : arguments) {
    if (argument.role != Argument::Role::output_name) continue;
    std::string* name = nullptr;
    if (auto* const* text = std::get_if<std::string*>(&argument.target)) name = *text;
    if (auto* const* text = std::get_if<std::optional<std::string>*>(&argument.target); text && **text)
      name = &***text;
    if (name != nullptr) *name = parts::expand_output_name(*name, {std::to_string(::getpid())});
  }
}

/// A recent CLI11 would break the examples' lines.
template <class Formatter>
void keep_footers(Formatter& formatter) {
  if constexpr (requires { formatter.enable_footer_formatting(false); })
    formatter.enable_footer_formatting(false);
}

/// Moves a command off the end of the line, since CLI11 would split a word such as "[a,b]". It starts after
/// "--", or else at the first word that is neither a flag, nor its value, nor another positional argument.
int take_command(const std::vector<Argument>& arguments, int argc, char** argv) {
  const auto command = std::ranges::find_if(arguments, &Argument::is_command);
  if (command == arguments.end()) return argc;
  auto positionals = std::ranges::count_if(
      arguments, [](const Argument& one) { return !one.names.starts_with('-') && !one.is_command(); });
  int end = 2;
  for (; end < argc && std::string_view(argv[end]) != "--"; ++end) {
    const std::string_view word = argv[end];
    if (!word.starts_with('-') && command->role == Argument::Role::command && positionals-- == 0) break;
    const auto takes_value = [&](const Argument& one) {
      return word.starts_with('-') && !std::holds_alternative<bool*>(one.target) &&
             std::ranges::count(split(one.names, ','), word) > 0;
    };
    if (end + 1 < argc && std::ranges::any_of(arguments, takes_value)) ++end;
  }
  const bool has_marker = end < argc && std::string_view(argv[end]) == "--";
  std::get<std::vector<std::string>*>(command->target)
      ->assign(argv + end + (has_marker ? 1 : 0), argv + argc);
  return end;
}

/// A shell turns 'run.*.prof' into many words, of which any one names the whole set.
int without_further_files_of_a_set(int argc, char** argv) {
  char** const end = std::unique(argv, argv + argc, [](const char* one, const char* other) {
    return std::ranges::any_of(std::array{monitoring_set_of, inspector_set_of}, [&](const auto set_of) {
      return set_of(one) && set_of(one) == set_of(other);
    });
  });
  return static_cast<int>(end - argv);
}

}  // namespace

int run_command_line(int argc, char** argv) {
  CLI::App app(purpose, "rankfit");
  app.set_version_flag("--version", version_text);
  app.require_subcommand(0, 1);
  keep_footers(*app.get_formatter());
  app.footer(
      "Example:\n  rankfit profile -o app.profile -- mpirun -n 256 ./app\n  rankfit report app.profile -o "
      "report.html\n"
      "  rankfit run app.profile -- mpirun -n 256 ./app");
  for (const CommandEntry& entry : subcommands()) {
    CLI::App* parser = app.add_subcommand(std::string(entry.name), std::string(entry.summary));
    parser->footer(fmt::format("Example:\n  rankfit {} {}", entry.name, entry.example));
    if (entry.summary.empty()) parser->group("");
    for (const Argument& argument : entry.command().arguments()) declare(*parser, argument);
  }
  const std::vector<Argument> arguments =
      argc > 1 && argv[1][0] != '-'
          ? find_by_name(subcommands(), argv[1], "command", {}).command().arguments()
          : std::vector<Argument>();
  try {
    const int end = without_further_files_of_a_set(take_command(arguments, argc, argv), argv);
    const bool wants_help =
        std::any_of(argv, argv + end, [](std::string_view word) { return word == "-h" || word == "--help"; });
    for (const Argument& argument : arguments) {
      if (argument.is_command() && argument.role != Argument::Role::optional_command && !wants_help &&
          std::get<std::vector<std::string>*>(argument.target)->empty())
        throw InputError({}, "there is no command to start",
                         fmt::format("put it last, after '--', as in 'rankfit {} {}'", argv[1],
                                     find_by_name(subcommands(), argv[1], "command", {}).example));
    }
    app.parse(end, argv);
    expand_output_names(arguments);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    const std::string command =
        app.get_subcommands().empty() ? "" : app.get_subcommands().front()->get_name() + " ";
    fmt::print(stderr, "rankfit: {}; see 'rankfit {}--help'\n", printable(error.what()), command);
    return bad_input_status;
  }
  for (const CommandEntry& entry : subcommands()) {
    if (app.got_subcommand(std::string(entry.name))) return entry.command().run();
  }
  std::cerr << app.help();
  return bad_input_status;
}

void parse_words(const std::vector<Argument>& arguments, std::vector<std::string> words, const Where& where) {
  CLI::App app;
  app.set_help_flag();
  for (const Argument& argument : arguments) declare(app, argument);
  std::ranges::reverse(words);  // as CLI11 wants them
  try {
    app.parse(words);
  } catch (const CLI::ParseError& error) {
    throw InputError(where, printable(error.what()),
                     "give an input and the options of 'rankfit map', without -o");
  }
}

}  // namespace rankfit
