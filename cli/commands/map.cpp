#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <ostream>

#include "cli/input.hpp"
#include "cli/progress.hpp"
#include "core/io/output_file.hpp"
#include "core/process/environment.hpp"
#include "core/process/interrupt.hpp"
#include "core/text.hpp"
#include "launch/job_process.hpp"
#include "planner/plan.hpp"
#include "report/text/map_summary.hpp"

namespace rankfit {
namespace {

class MapCommand final : public Subcommand {
  std::vector<Argument> arguments() override {
    std::vector<Argument> all = options_.arguments();
    all.insert(
        all.begin() + 1,
        {"-o,--output", "FILE",
         "Instead of standard output; FILE.bind gets the cores that the format cannot hold", &output_});
    std::ranges::copy(device_arguments(devices_), std::back_inserter(all));
    return all;
  }

  int run() override {
    const Search search = options_.search.search();
    const Chain chain = parse_chain(options_.heuristic, {"--heuristic"});
    std::vector<std::optional<std::string>> inputs = options_.machine.files();
    inputs.insert(inputs.end(), {options_.input.file, chain.program});
    check_output(output_, inputs);
    options_.machine.needs_devices = devices_.gpu || devices_.nic;
    Progress progress;
    progress.show("reading " + options_.input.name());
    const MapTask task = MapTask::of_profile(options_.input.read(), options_.input.name(), options_.machine,
                                             options_.job, options_.chosen_format());
    std::error_code ignored;
    const bool has_file = !is_standard_output(output_) && !output_.starts_with("/dev/") &&
                          !std::filesystem::is_other(output_, ignored);
    // The slots of a bare hierarchy may stand for any CPUs.
    const bool has_wrapper = (has_file && !task.machine.parts().fills_in_slot_order) ||
                             task.format.holds != Format::Holds::hosts || options_.machine.needs_devices;
    MapRequest request = task.request(chain, search, options_.search, has_wrapper);
    request.wants_lower_bound = true;
    if (chain.program.empty()) note_interrupts();
    progress.show("mapping " + counted(task.job.ranks, "rank"));
    const Mapping mapping = find_mapping(request);
    progress.clear();

    const std::string table_file = output_ + std::string(table_suffix);
    std::string table_text;
    const LaunchOptions launch_options = launch_options_of(task.job);
    LaunchRequest plan{task.job,
                       launch_options,
                       task.machine,
                       mapping.placement,
                       is_standard_output(output_) ? "FILE" : output_,
                       {},
                       devices_};
    if (has_wrapper) {
      plan.wrapper = [&](const BindTable& table) {
        if (has_file) table_text = table.text('\n') + "\n";
        return Command{own_path(), "bind", has_file ? table_file : table.text('+')};
      };
    }
    const MapTask::Judgement judgement = task.judge(request, mapping);
    const std::string summary = summarise(task, mapping, judgement, device_notes(task.machine, devices_)) +
                                how_to_launch(task, judgement.verdict, plan);
    if (!table_text.empty()) check_output(table_file, inputs);
    write_output(output_, [&](std::ostream& out) {
      task.format.write(out, task.machine, mapping.placement);
      // Neither file is replaced until both are known to be good.
      if (!table_text.empty() && out.flush())
        write_output(table_file, [&](std::ostream& table) { table << table_text; });
    });
    fmt::print(stderr, "{}", summary);
    if (const int signal = interrupt_signal()) exit_as({128 + signal, signal});
    return 0;
  }

  MapOptions options_;
  std::string output_;
  DeviceChoice devices_;
};

}  // namespace

Subcommand& map_command() {
  static MapCommand command;
  return command;
}

}  // namespace rankfit
