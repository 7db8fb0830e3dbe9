#include "report/report.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <charconv>

#include "analysis/advice/binding_advice.hpp"
#include "analysis/traffic_picture.hpp"
#include "cli/input.hpp"
#include "cli/options/result_output.hpp"
#include "cli/progress.hpp"
#include "cli/report_mapping.hpp"
#include "core/parallel.hpp"
#include "core/text.hpp"
#include "report/text/heat_map.hpp"
#include "report/text/table.hpp"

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

class ReportCommand final : public Subcommand {
  std::vector<Argument> arguments() override {
    return mapper_.after(output_.before(
        {{"profile", "FILE", input_help, &input_},
         {"--full", "", "More than fits one screen: the start of every table, and all the advice", &is_full_},
         {"--view", "NAME", "Only this table of the samples, whole: " + choices(views()), &view_},
         {"--function", "NAME", "Only the callers and callees of this function", &function_},
         {"--min-share", "PERCENT", "Leave out the rows that have less of the samples", &least_percent_},
         {"--weights", "LIST",
          "For the order of the advice, as in remap=2,hot-line=0; the kinds are " + choices(advice_kinds()),
          &weights_}}));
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
    mapper_.check();
    std::vector<std::optional<std::string>> inputs = mapper_.files();
    inputs.emplace_back(input_);
    output_.check(inputs);

    Progress progress;
    progress.show("reading " + input_);
    const RunData run = read_run_or_matrix(input_, mapper_.matrix.options(),
                                           {.traces = output_.wants_page(), .phases = output_.wants_page()});
    Report report{run, input_, view_request(run), notes_on_run(run)};
    if (!output_.wants_json() && (view_ || function_)) {
      progress.clear();
      output_.write([&](std::ostream& out) { write_views(out, run, report.request); }, {}, {});
      print_notes(report.notes);
      return 0;
    }
    progress.show("mapping " + counted(run.ranks(), "rank"));
    mapper_.judge(report);
    progress.show("looking for patterns and advice");
    report.pattern = pattern_of(run.profile.traffic);
    report.advice = advise(run, std::move(report.advice), weights);
    if (std::ranges::count(report.advice, "binding", &Advice::kind) == 0 && has_crowded_cpus(run))
      report.notes.emplace_back(
          "busy ranks or threads took turns on CPUs, so the times include waiting for one");
    progress.clear();
    const ReportStyle style{is_full_, output_.goes_to_screen() && may_use_colour()};
    output_.write(
        [&](std::ostream& out) { write_report(out, report, style); },
        [&](std::ostream& out) { print_json(out, report_as_json(report)); },
        [&](std::ostream& out) { with_threads(mapper_.threads(), [&] { write_report_page(out, report); }); });
    return 0;
  }

  std::string input_;
  ResultOutput output_;
  bool is_full_ = false;
  std::optional<std::string> view_;
  std::optional<std::string> function_;
  std::string least_percent_ = "0.5";
  std::optional<std::string> weights_;
  ReportMapper mapper_;
};

}  // namespace

Subcommand& report_command() {
  static ReportCommand command;
  return command;
}

}  // namespace rankfit
