#include "cli/options/input_flags.hpp"
#include "cli/options/layout_flags.hpp"
#include "cli/options/machine_flags.hpp"
#include "cli/subcommand.hpp"
#include "core/io/output_file.hpp"
#include "measure/quality/assessment.hpp"
#include "profiler/format/input.hpp"
#include "report/json/assessment_json.hpp"
#include "report/text/assessment_text.hpp"

namespace rankfit {
namespace {

class EvaluateCommand final : public Subcommand {
  std::vector<Argument> arguments() override {
    return joined({input_.file_argument(),
                   {{"--placement", "FILE",
                     "In any format that 'map' writes; without it, the launcher's default", &placement_},
                    {"--format", "NAME", "Of the placement; by default its first line tells", &format_},
                    {"--json", "", "Print the figures as JSON", &json_}},
                   input_.arguments(),
                   layout_.arguments(),
                   machine_.arguments()});
  }

  int run() override {
    const InputOptions input = input_.parse();
    Profile profile = input.read();
    std::optional<LineReader> lines;
    if (placement_) lines.emplace(*placement_);
    const Format* format = format_ ? parse_format(format_) : lines ? &detect_format(*lines) : nullptr;
    const JobLayout layout =
        lay_out_recorded(std::move(profile), input.name(), layout_.parse(machine_.parse()), format);
    const std::optional<ReadPlacement> given =
        lines ? std::optional(read_placement(*lines, layout)) : std::nullopt;
    if (given) print_notes(given->notes);

    const Assessment assessment = assess(layout, given);
    write_output("", [&](std::ostream& out) {
      (json_ ? write_assessment_json : write_assessment_text)(out, layout, assessment);
    });
    print_notes(caveats(layout.profile));
    print_notes(layout.machine.parts().origins.notes);
    print_notes(layout.baseline.notes);
    return 0;
  }

  InputFlags input_;
  LayoutFlags layout_;
  MachineFlags machine_;
  std::optional<std::string> placement_;
  std::optional<std::string> format_;
  bool json_ = false;
};

}  // namespace

Subcommand& evaluate_command() {
  static EvaluateCommand command;
  return command;
}

}  // namespace rankfit
