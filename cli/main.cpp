#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include <array>
#include <iostream>

#include "cli/openmp_settings.hpp"
#include "cli/subcommand.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace rankfit {
namespace {

constexpr int bad_input_status = 2;
constexpr int failure_status = 3;

struct Entry {
  std::string_view name;
  std::string_view summary;
  Subcommand& (*command)();
};

constexpr std::array subcommands{
    Entry{"profile", "Run an MPI job and record who talks to whom", profile_command},
    Entry{"map", "Find a placement of the ranks, and write it for the launcher", map_command},
    Entry{"evaluate", "Score a placement", evaluate_command},
    Entry{"export", "Write a profile's matrix", export_command},
    Entry{"merge", "Add up several profiles of one job", merge_command},
    Entry{"assemble", "Make a profile of what a killed job has left", assemble_command},
};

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
          if (argument.ends_flags) app.positionals_at_end();
        }
      },
      argument.target);
}

int run(int argc, char** argv) {
  CLI::App app("Profiles an MPI job, and places its ranks so that those that talk most are closest.",
               "rankfit");
  app.set_version_flag("--version", "rankfit " RANKFIT_VERSION);
  app.require_subcommand(0, 1);
  for (const Entry& entry : subcommands) {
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
  for (const Entry& entry : subcommands) {
    if (app.got_subcommand(std::string(entry.name))) return entry.command().run();
  }
  std::cerr << app.help();
  return bad_input_status;
}

}  // namespace
}  // namespace rankfit

int main(int argc, char** argv) {
  try {
    rankfit::restore_openmp_settings();
    return rankfit::run(argc, argv);
  } catch (const rankfit::InputError& error) {
    std::cerr << (std::string_view(error.what()).starts_with("rankfit: ") ? "" : "rankfit: ") << error.what()
              << '\n';
    return rankfit::bad_input_status;
  } catch (const std::bad_alloc&) {
    std::cerr << "rankfit: out of memory\n";
  } catch (const std::exception& error) {
    std::cerr << "rankfit: " << error.what() << '\n';
  }
  return rankfit::failure_status;
}
