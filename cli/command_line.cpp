#include "cli/command_line.hpp"

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include <iostream>

#include "core/text.hpp"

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
          option->required(!argument.names.starts_with('-'));
          if constexpr (std::is_same_v<Value, std::string>) option->default_str(*target);
          if (argument.names.starts_with('-'))
            option->allow_extra_args(false);  // a list takes a word each time
          if (argument.ends_flags) app.positionals_at_end();
        }
      },
      argument.target);
}

}  // namespace

int run_command_line(std::span<const CommandEntry> subcommands, int argc, char** argv) {
  CLI::App app("Profiles an MPI job, and places its ranks so that those that talk most are closest.",
               "rankfit");
  app.set_version_flag("--version", "rankfit " RANKFIT_VERSION);
  app.require_subcommand(0, 1);
  for (const CommandEntry& entry : subcommands) {
    CLI::App* parser = app.add_subcommand(std::string(entry.name), std::string(entry.summary));
    for (const Argument& argument : entry.command().arguments()) declare(*parser, argument);
  }
  if (argc > 1 && argv[1][0] != '-') find_by_name(subcommands, argv[1], "command", {"rankfit"});
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    const std::string command =
        app.get_subcommands().empty() ? "" : app.get_subcommands().front()->get_name() + " ";
    fmt::print(stderr, "rankfit: {}; see 'rankfit {}--help'\n", printable(error.what()), command);
    return bad_input_status;
  }
  for (const CommandEntry& entry : subcommands) {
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
