#include <fmt/format.h>
#include <fmt/ostream.h>
#include <nlohmann/json.hpp>

#include <array>
#include <cmath>
#include <filesystem>
#include <sstream>

#include "analysis/difference.hpp"
#include "analysis/run_input.hpp"
#include "cli/options/result_output.hpp"
#include "cli/progress.hpp"
#include "cli/subcommand.hpp"
#include "core/text.hpp"
#include "report/html/result_pages.hpp"
#include "report/json/diff_json.hpp"
#include "report/json/json_output.hpp"
#include "report/text/diff_text.hpp"

namespace rankfit {
namespace {

struct ScalingName {
  std::string_view name;
  Scaling scaling;
};
constexpr std::array scalings{ScalingName{"strong", Scaling::strong}, ScalingName{"weak", Scaling::weak}};

class DiffCommand final : public Subcommand {
  std::vector<Argument> arguments() override {
    return joined({output_.arguments(),
                   {{"first", "FILE", "The earlier or smaller run's profile", &first_},
                    {"second", "FILE", "The later or larger run's", &second_},
                    {"--scaling", "KIND",
                     "strong: the same problem on more ranks or threads; weak: the same problem for each",
                     &scaling_}}});
  }

  int run() override {
    const Scaling scaling =
        scaling_ ? find_by_name(scalings, *scaling_, "scaling", {"--scaling"}).scaling : Scaling::none;
    output_.check({first_, second_});
    Progress progress;
    progress.show("reading the profiles");
    const RunData first = read_profiled_run(first_);
    const RunData second = read_profiled_run(second_);
    progress.clear();
    const DiffReport report = diff_report({first_, first}, {second_, second}, scaling);
    output_.write([&](std::ostream& out) { write_diff_text(out, report); },
                  [&](std::ostream& out) { print_json(out, diff_as_json(report)); },
                  [&](std::ostream& out) { write_diff_page(out, report); });
    if (output_.wants_json() || !output_.goes_to_screen()) print_notes(report.notes);
    return 0;
  }

  std::string first_;
  std::string second_;
  std::optional<std::string> scaling_;
  ResultOutput output_;
};

}  // namespace

Subcommand& diff_command() {
  static DiffCommand command;
  return command;
}

}  // namespace rankfit
