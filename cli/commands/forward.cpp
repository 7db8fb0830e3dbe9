#include <ostream>

#include "cli/subcommand.hpp"
#include "core/io/output_file.hpp"
#include "launch/profiling/preload.hpp"

namespace rankfit {
namespace {

/// The preloaded libraries ask this from a launcher that a script has started. Each word ends in a zero byte.
class ForwardCommand final : public Subcommand {
  std::vector<Argument> arguments() override {
    return {{"libraries", "LIST", "As in LD_PRELOAD", &libraries_},
            {"launch", "WORD", "The launcher's command", &launch_, Argument::Role::command_after_marker}};
  }

  int run() override {
    const Command command = forwarding_preload(launch_, libraries_);
    if (command == launch_) return 0;
    write_output("", [&](std::ostream& out) {
      for (const std::string& word : command) out << word << '\0';
    });
    return 0;
  }

  std::string libraries_;
  Command launch_;
};

}  // namespace

Subcommand& forward_command() {
  static ForwardCommand command;
  return command;
}

}  // namespace rankfit
