#include "cli/subcommand.hpp"
#include "launch/binding/binding.hpp"

namespace rankfit {
namespace {

class BindCommand final : public Subcommand {
  std::vector<Argument> arguments() override {
    return {{"--report", "FOLDER", "Leave a note there of where this rank runs", &report_},
            {"table", "FILE", "The .bind file from 'rankfit map', or its text", &table_},
            {"program", "WORD",
             "The program with its arguments, as in 'srun ... rankfit bind app.hosts.bind ./app'", &program_,
             Argument::Role::command}};
  }

  int run() override { bind_and_exec(table_, report_, program_); }

  std::optional<std::string> report_;
  std::string table_;
  Command program_;
};

}  // namespace

Subcommand& bind_command() {
  static BindCommand command;
  return command;
}

}  // namespace rankfit
