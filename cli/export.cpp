#include "cli/input.hpp"
#include "cli/subcommand.hpp"
#include "core/matrix_writers.hpp"
#include "core/output_file.hpp"
#include "core/text.hpp"

namespace rankfit {
namespace {

class ExportCommand final : public Subcommand {
  std::vector<Argument> arguments() override {
    return {{"profile", "FILE", "A file from 'rankfit profile'", &input_},
            phase_argument(phases_),
            {"--traffic", "KIND", choices(traffic_kinds()), &traffic_},
            {"--value", "NAME", choices(quantities()), &value_},
            {"--format", "NAME", choices(matrix_formats()), &format_},
            {"-o,--output", "FILE", "Instead of standard output", &output_}};
  }

  int run() override {
    const TrafficKind kind = find_by_name(traffic_kinds(), traffic_, "kind of traffic", {"--traffic"});
    const Quantity quantity = find_by_name(quantities(), value_, "value", {"--value"});
    const MatrixFormat format = find_by_name(matrix_formats(), format_, "format", {"--format"});
    check_output(output_, {input_});
    LineReader lines(input_);
    const Profile profile = read_profile(lines, {kind, phases_});
    write_output(output_, [&](std::ostream& out) { format.write(out, profile.traffic, quantity); });
    print_notes(caveats(profile));
    return 0;
  }

  std::string input_;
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
