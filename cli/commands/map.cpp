#include <fmt/format.h>

#include <chrono>

#include "cli/options/plan_flags.hpp"
#include "cli/progress.hpp"
#include "cli/subcommand.hpp"
#include "core/io/output_file.hpp"
#include "core/text.hpp"
#include "launch/job_process.hpp"
#include "report/text/map_summary.hpp"

namespace rankfit {
namespace {

class MapCommand final : public Subcommand {
  std::vector<Argument> arguments() override {
    return joined(
        {flags_.arguments({output_argument(
             "Instead of standard output; FILE.bind gets the cores that the format cannot hold", &output_)}),
         device_arguments(devices_)});
  }

  int run() override {
    const auto start = std::chrono::steady_clock::now();
    auto [input, options, format] = flags_.parse();
    options.search.start = start;
    options.devices = devices_;
    std::vector<std::optional<std::string>> inputs = flags_.machine.files();
    inputs.insert(inputs.end(), {input.file, options.search.chain.program});
    check_output(output_, inputs);

    Progress progress;
    progress.show("reading " + input.name());
    JobLayout layout = lay_out_recorded(input.read(), input.name(), options, format);
    layout.delivery = delivery_by_files(layout, devices_, destination_of(output_));
    if (options.search.chain.program.empty()) note_interrupts();
    progress.show("mapping " + counted(layout.job.ranks, "rank"));
    const Plan plan = make_plan(layout, options, {.wants_lower_bound = true});
    progress.clear();

    const PlacementFiles files = placement_files(layout, plan.mapping.placement, devices_, output_);
    const std::string summary = summarise(layout, plan, devices_) + how_to_launch(plan, files);
    if (!files.table.empty()) check_output(files.table_path, inputs);
    files.write(layout, plan.mapping.placement);
    fmt::print(stderr, "{}", summary);
    if (const int signal = interrupt_signal()) exit_as({128 + signal, signal});
    return 0;
  }

  MapFlags flags_;
  std::string output_;
  DeviceChoice devices_;
};

}  // namespace

Subcommand& map_command() {
  static MapCommand command;
  return command;
}

}  // namespace rankfit
