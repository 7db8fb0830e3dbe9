#include "cli/subcommand.hpp"
#include "launch/binding/binding.hpp"

namespace rankfit {
namespace {

class BindCommand final : public Subcommand {
  std::vector<Argument> arguments() override {
    return {{"table", "FILE", "The .bind file from 'rankfit map', or its text", &table_},
            {"program", "WORD",
             "The program with its arguments, as in 'srun ... rankfit bind app.hosts.bind ./app'", &program_,
             Argument::Role::command}};
  }

  int run() override { bind_and_exec(table_, program_); }

  std::string table_;
  Command program_;
};

}  // namespace

Subcommand& bind_command() {
  static BindCommand command;
  return command;
}

}  // namespace rankfit
