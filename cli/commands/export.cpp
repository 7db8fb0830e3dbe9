#include <fmt/format.h>

#include <algorithm>

#include "analysis/run_input.hpp"
#include "analysis/timeline/timeline.hpp"
#include "analysis/views.hpp"
#include "cli/options/input_flags.hpp"
#include "cli/options/matrix_flags.hpp"
#include "cli/subcommand.hpp"
#include "core/io/output_file.hpp"
#include "core/matrix/matrix_writers.hpp"
#include "core/text.hpp"
#include "profiler/format/input.hpp"
#include "topology/speeds.hpp"

namespace rankfit {
namespace {

struct FormatName {
  std::string_view name;
};

class ExportCommand final : public Subcommand {
  std::vector<Argument> arguments() override {
    return joined(
        {{{"profile", "FILE", input_help, &input_},
          phase_argument(phases_),
          choice("--traffic", traffic_kinds(), "", &traffic_, "KIND"),
          choice("--value", quantities(), "", &value_),
          choice("--format", matrix_formats(),
                 " for the matrix; folded for flame graphs; chrome or otf2 for the timeline", &format_),
          output_argument("Instead of standard output; for otf2, a new folder", &output_)},
         matrix_.arguments()});
  }

  void export_collected(const std::string& format) const {
    const bool is_trace = format != "folded";
    if (phases_ || traffic_ != "all" || value_ != "bytes")
      throw InputError({"--format"}, format + " is not a matrix", "leave out --phase, --traffic and --value");
    if (format == "otf2" && is_standard_output(output_))
      throw InputError({"--format"}, "an OTF2 trace is a folder", "name a new one after -o");
    if (format != "otf2") check_output(output_, {input_});
    const RunData run = read_profiled_run(input_, {.traces = is_trace});
    require_collector(run, is_trace ? "trace" : "samples", input_);
    std::vector<std::string> notes = notes_on_run(run);
    const Clocks clocks(run);
    if (format == "folded") write_output(output_, [&](std::ostream& out) { write_folded(out, run); });
    if (format == "chrome")
      write_output(output_, [&](std::ostream& out) { write_chrome_trace(out, run, clocks); });
    if (format == "otf2") write_otf2_trace(output_, run, clocks);
    if (!clocks.uncertainty()) {
      notes.emplace_back(
          "the hosts keep their own clocks, as the ranks never met in MPI_Barrier or MPI_Allreduce");
    } else if (clocks.uncertainty() > 0) {
      notes.push_back(
          fmt::format("the hosts' clocks are aligned to within {}", duration_text(*clocks.uncertainty())));
    }
    print_notes(notes);
  }

  int run() override {
    std::vector<FormatName> names{{"folded"}, {"chrome"}, {"otf2"}};
    const std::vector<FormatName> others = names;
    for (const MatrixFormat& format : matrix_formats()) names.push_back({format.name});
    const std::string_view name = find_by_name(names, format_, "format", {"--format"}).name;
    if (std::ranges::count(others, name, &FormatName::name) > 0) {
      export_collected(std::string(name));
      return 0;
    }
    const TrafficKind kind = find_by_name(traffic_kinds(), traffic_, "kind of traffic", {"--traffic"});
    const Quantity quantity = find_by_name(quantities(), value_, "value", {"--value"});
    const MatrixFormat format = find_by_name(matrix_formats(), format_, "format", {"--format"});
    check_output(output_, {input_});
    const Profile profile = read_input(input_, matrix_.parse(), parse_selection(phases_, kind));
    const auto has_messages = [](const Flow& flow) { return flow.volume.messages > 0; };
    if (quantity.name == "messages" && !profile.traffic.flows.empty() && profile.loads.empty() &&
        std::ranges::none_of(profile.traffic.flows, has_messages))
      throw InputError({input_}, "it does not count messages", "leave out --value");
    write_output(output_, [&](std::ostream& out) { format.write(out, profile.traffic, quantity); });
    print_notes(caveats(profile));
    return 0;
  }

  std::string input_;
  MatrixFlags matrix_;
  std::optional<std::string> phases_;
  std::string traffic_ = "all";
  std::string value_ = "bytes";
  std::string format_ = "mtx";
  std::string output_;
};

}  // namespace

Subcommand& export_command() {
  static ExportCommand command;
  return command;
}

}  // namespace rankfit
