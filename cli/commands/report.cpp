#include "report/report.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <charconv>
#include <chrono>
#include <filesystem>

#include "analysis/run_input.hpp"
#include "cli/options/layout_flags.hpp"
#include "cli/options/machine_flags.hpp"
#include "cli/options/matrix_flags.hpp"
#include "cli/options/result_output.hpp"
#include "cli/options/search_flags.hpp"
#include "cli/progress.hpp"
#include "cli/subcommand.hpp"
#include "core/parallel.hpp"
#include "core/text.hpp"
#include "planner/store/store.hpp"
#include "report/html/result_pages.hpp"
#include "report/json/json_output.hpp"
#include "report/json/report_json.hpp"
#include "report/text/report_text.hpp"
#include "report/text/support/heat_map.hpp"
#include "report/text/support/metrics_text.hpp"

namespace rankfit {
namespace {

void check_function(const std::vector<ViewRow>& rows, const std::string& name) {
  if (std::ranges::count(rows, name, &ViewRow::name) > 0) return;
  const auto like = std::ranges::find_if(
      rows, [&](const ViewRow& row) { return row.name.find(name) != std::string::npos; });
  throw InputError({"--function"}, "no sample has " + quote(name),
                   like != rows.end() ? "give its whole name, such as " + quote(like->name)
                                      : "name it as '--view flat' does");
}

/// As they would be typed. `unset` has the same arguments, with their defaults.
void add_given_flags(Command& line, const std::vector<Argument>& arguments,
                     const std::vector<Argument>& unset) {
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    std::visit(
        [&]<class Value>(const Value* value) {
          if (*value == *std::get<Value*>(unset[i].target)) return;
          line.push_back(arguments[i].names);
          if constexpr (std::is_same_v<Value, std::string>) line.push_back(*value);
          if constexpr (std::is_same_v<Value, std::optional<std::string>>)
            line.push_back(value->value_or(""));
        },
        arguments[i].target);
  }
}

class ReportCommand final : public Subcommand {
  std::vector<Argument> arguments() override {
    return joined(
        {output_.arguments(),
         {{"profile", "FILE", input_help, &input_},
          {"--full", "", "More than fits one screen: the start of every table, and all the advice",
           &is_full_},
          {"--view", "NAME", "Only this table of the samples, whole: " + choices(views()), &view_},
          {"--function", "NAME", "Only the callers and callees of this function", &function_},
          {"--min-share", "PERCENT", "Leave out the rows that have a smaller share of the run",
           &least_percent_},
          {"--weights", "LIST",
           "For the order of the advice, as in remap=2,hot-line=0; the kinds are " + choices(advice_kinds()),
           &weights_}},
         plan_arguments()});
  }

  /// Those that the commands which a report offers take too.
  std::vector<Argument> plan_arguments() {
    return joined({matrix_.arguments(), search_.arguments(), layout_.arguments(), machine_.arguments(),
                   device_arguments(devices_)});
  }

  Command command_for(const std::string& command) {
    // A store notices when the job changes, which a named profile cannot.
    const std::filesystem::path folder = std::filesystem::path(input_).parent_path() / "";
    std::error_code ignored;
    const bool names_store =
        command != "map" && !folder.empty() && std::filesystem::exists(Store(folder).jobs(), ignored);
    Command line{"rankfit", command, names_store ? folder.string() : input_};
    add_given_flags(line, plan_arguments(), ReportCommand().plan_arguments());
    return line;
  }

  void map_run(Report& report, PlanOptions options) {
    // Unless told otherwise, the search gets what is left of a wait that a user will sit through.
    const std::chrono::duration<double> spent = std::chrono::steady_clock::now() - start_;
    options.search.time_limit = options.search.time_limit.value_or(std::max(2.0, 5 - spent.count()));
    options.machine.may_reach_hosts = false;
    options.devices = devices_;
    add_placement(report, options, [&](const std::string& command) { return command_for(command); });
  }

  ViewRequest view_request(const RunData& run) const {
    const std::string_view text = trim(least_percent_);
    double percent = -1;
    const std::string_view rest(std::from_chars(text.begin(), text.end(), percent).ptr, text.end());
    if (!(percent >= 0 && percent <= 100) || (!rest.empty() && rest != "%"))
      throw InputError({"--min-share"}, quote(text) + " is not a percentage",
                       "give a number from 0 to 100, such as 0.5");
    if (view_ || function_) require_collector(run, "samples", input_);
    if (function_) check_function(flat_view(run, {.least_share = 0}), *function_);
    return {percent / 100, function_.value_or("")};
  }

  void write_views(std::ostream& out, const RunData& run, const ViewRequest& request) const {
    const View* chosen = view_ ? &find_by_name(views(), *view_, "view", {"--view"}) : nullptr;
    if (chosen != nullptr && function_ && !chosen->is_tree)
      throw InputError({"--function"}, "this view has no callers or callees", "leave out --view");
    for (const View& view : views()) {
      if (chosen != nullptr ? &view == chosen : view.is_tree) write_view(out, run, view, request);
    }
  }

  int run() override {
    const AdviceWeights weights = parse_weights(weights_.value_or(""), {"--weights"});
    if (output_.wants_json() && view_) throw InputError({"--view"}, "--json has all views", "leave it out");
    if (output_.wants_page() && (view_ || function_))
      throw InputError({view_ ? "--view" : "--function"}, "the page shows all functions",
                       "leave it out, or name a .txt file after -o");
    const PlanOptions options = layout_.parse(machine_.parse(), search_.parse());
    std::vector<std::optional<std::string>> inputs = machine_.files();
    inputs.emplace_back(input_);
    output_.check(inputs);

    Progress progress;
    progress.show("reading " + input_);
    const RunData run = read_run_or_matrix(input_, matrix_.parse(),
                                           {.traces = output_.wants_page(), .phases = output_.wants_page()});
    Report report{run, input_, view_request(run), notes_on_run(run)};
    if (!output_.wants_json() && (view_ || function_)) {
      progress.clear();
      output_.write(
          [&](std::ostream& out) {
            write_views(out, run, report.request);
            for (const std::string& note : report.notes) out << labelled("note", note);
          },
          {}, {});
      return 0;
    }
    progress.show("mapping " + counted(run.ranks(), "rank"));
    map_run(report, options);
    progress.show("looking for patterns and advice");
    add_advice(report, weights);
    progress.clear();
    const ReportStyle style{is_full_, output_.goes_to_screen() && may_use_colour()};
    output_.write([&](std::ostream& out) { write_report(out, report, style); },
                  [&](std::ostream& out) { print_json(out, report_as_json(report)); },
                  [&](std::ostream& out) {
                    with_threads(options.search.threads, [&] { write_report_page(out, report); });
                  });
    return 0;
  }

  std::string input_;
  ResultOutput output_;
  bool is_full_ = false;
  std::optional<std::string> view_;
  std::optional<std::string> function_;
  std::string least_percent_ = "0.5";
  std::optional<std::string> weights_;
  MatrixFlags matrix_;
  SearchFlags search_;
  LayoutFlags layout_;
  MachineFlags machine_;
  DeviceChoice devices_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace

Subcommand& report_command() {
  static ReportCommand command;
  return command;
}

}  // namespace rankfit
