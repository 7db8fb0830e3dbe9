#include <fmt/format.h>

#include <algorithm>

#include "cli/command_line.hpp"
#include "cli/options/plan_flags.hpp"
#include "cli/progress.hpp"
#include "core/io/output_file.hpp"
#include "launch/job_process.hpp"
#include "report/text/suite_report.hpp"

namespace rankfit {
namespace {

constexpr int failed_check_status = 1;

class CheckCommand final : public Subcommand {
  std::vector<Argument> arguments() override {
    return {{"suite", "FILE",
             "A case on each line: NAME COST INPUT and the options of 'map'; '-' for a new cost", &suite_},
            {"--update", "", "Store the present costs in the suite", &update_},
            {"--junit", "FILE", "Write the results as JUnit XML too", &junit_, Argument::Role::output_name}};
  }

  std::vector<CaseResult> run_cases(std::span<const SuiteCase> cases) const {
    std::vector<MapFlags> flags(cases.size());
    for (std::size_t i = 0; i < cases.size(); ++i)
      parse_words(flags[i].arguments({}), cases[i].arguments, cases[i].where);
    std::vector<CaseResult> results;
    Progress progress;
    for (std::size_t i = 0; i < cases.size(); ++i) {
      progress.show(fmt::format("{}, {} of {}", cases[i].name, i + 1, cases.size()));
      results.push_back(run_case(suite_, cases[i], [&] { return flags[i].parse(); }));
      progress.clear();
      if (!results.back().error.empty()) say(results.back().error);
    }
    return results;
  }

  int run() override {
    const Suite suite(suite_);
    if (update_) require_writable(suite_);
    if (junit_) check_output(*junit_, {suite_});
    const std::vector<CaseResult> results = run_cases(suite.cases());
    const bool is_whole = std::ranges::all_of(results, &std::string::empty, &CaseResult::error);
    const SuiteReport report(suite, results, update_ && is_whole);

    std::vector<WideCount> costs(results.size());
    std::ranges::transform(results, costs.begin(), &CaseResult::cost);
    if (update_ && is_whole)
      write_output(suite_, [&](std::ostream& out) { suite.write_updated(out, costs); });
    if (junit_) write_output(*junit_, [&](std::ostream& out) { write_junit(out, suite_, report.tests()); });
    if (!junit_ || !is_standard_output(*junit_))
      write_output("", [&](std::ostream& out) { report.write_text(out); });
    return !is_whole ? bad_input_status : report.failures() > 0 ? failed_check_status : 0;
  }

  std::string suite_;
  bool update_ = false;
  std::optional<std::string> junit_;
};

}  // namespace

Subcommand& check_command() {
  static CheckCommand command;
  return command;
}

}  // namespace rankfit
