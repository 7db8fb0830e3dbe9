#include "cli/options/machine_flags.hpp"
#include "cli/subcommand.hpp"
#include "core/io/output_file.hpp"
#include "planner/discovery/machine_choice.hpp"
#include "profiler/format/input.hpp"
#include "report/text/machine_text.hpp"
#include "topology/machine_file.hpp"

namespace rankfit {
namespace {

class TopologyCommand final : public Subcommand {
  std::vector<Argument> arguments() override {
    return joined({{output_argument("Save it as a machine file too; '-' prints that file instead", &output_),
                    {"--profile", "FILE", "Take the node's shape from this profile", &profile_}},
                   machine_.arguments()});
  }

  int run() override {
    std::vector<std::optional<std::string>> inputs = machine_.files();
    inputs.push_back(profile_);
    if (output_) check_output(*output_, inputs);
    const MachineDescription description =
        choose_machine({machine_.parse()}, profile_ ? read_input(*profile_) : Profile());
    const Machine machine(parts_of(description));
    if (output_) write_output(*output_, [&](std::ostream& out) { write_machine_file(out, description); });
    if (!output_ || !is_standard_output(*output_))
      write_output("", [&](std::ostream& out) { draw_machine(out, machine); });
    print_notes(machine.parts().origins.notes);
    return 0;
  }

  MachineFlags machine_;
  std::optional<std::string> output_;
  std::optional<std::string> profile_;
};

}  // namespace

Subcommand& topology_command() {
  static TopologyCommand command;
  return command;
}

}  // namespace rankfit
