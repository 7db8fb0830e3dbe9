#include <fmt/ostream.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <ostream>

#include "cli/command_line.hpp"
#include "cli/input.hpp"
#include "cli/progress.hpp"
#include "core/io/output_file.hpp"
#include "measure/quality/suite.hpp"
#include "planner/plan.hpp"
#include "report/text/junit.hpp"
#include "report/text/metrics_text.hpp"
#include "report/text/table.hpp"

namespace rankfit {
namespace {

constexpr int failed_check_status = 1;
constexpr std::array cost_change_names{"ok", "better", "WORSE", "NO COST STORED"};

struct Outcome {
  WideCount cost = 0;
  double seconds = 0;
  std::string error;  // why the case could not be mapped
};

/// The paths in a suite start from its own folder.
class InFolderOf {
 public:
  explicit InFolderOf(const std::string& file) {
    std::filesystem::current_path(std::filesystem::absolute(file).parent_path());
  }
  InFolderOf(const InFolderOf&) = delete;
  InFolderOf& operator=(const InFolderOf&) = delete;
  ~InFolderOf() {
    std::error_code ignored;
    std::filesystem::current_path(earlier_, ignored);
  }

 private:
  std::filesystem::path earlier_ = std::filesystem::current_path();
};

Outcome run_case(const SuiteCase& entry, const MapOptions& options) {
  const auto start = std::chrono::steady_clock::now();
  try {
    const Search search = options.search.search();
    const Chain chain = parse_chain(options.heuristic, {"--heuristic"});
    // The usual format depends on whether this runs in a batch job, and a stored cost must not.
    const Format* format = options.format ? options.chosen_format() : &openmpi_format;
    const MapTask task =
        MapTask::of_profile(options.input.read(), options.input.name(), options.machine, options.job, format);
    const WideCount cost = find_mapping(task.request(chain, search, options.search)).metrics.cost;
    return {cost, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count(), {}};
  } catch (const InputError& error) {
    return {0, 0, InputError(entry.where, error).what()};
  }
}

std::vector<Outcome> run_cases(const Suite& suite, const std::string& path) {
  std::vector<MapOptions> options(suite.cases().size());
  for (std::size_t i = 0; i < options.size(); ++i) {
    parse_words(options[i].arguments(), suite.cases()[i].arguments, suite.cases()[i].where);
    options[i].machine.uses_site = false;
    // What is stored is a cost, which only this objective tries to keep low.
    if (!options[i].search.objective) options[i].search.objective = "distance";
  }
  const InFolderOf folder(path);
  std::vector<Outcome> outcomes;
  Progress progress;
  for (std::size_t i = 0; i < options.size(); ++i) {
    progress.show(fmt::format("{}, {} of {}", suite.cases()[i].name, i + 1, options.size()));
    const Outcome& outcome = outcomes.emplace_back(run_case(suite.cases()[i], options[i]));
    progress.clear();
    if (!outcome.error.empty()) fmt::print(stderr, "rankfit: {}\n", outcome.error);
  }
  return outcomes;
}

class CheckCommand final : public Subcommand {
  std::vector<Argument> arguments() override {
    return {{"suite", "FILE",
             "A case on each line: NAME COST INPUT and the options of 'map'; '-' for a new cost", &suite_},
            {"--update", "", "Store the present costs in the suite", &update_},
            {"--junit", "FILE", "Write the results as JUnit XML too", &junit_}};
  }

  int run() override {
    const Suite suite(suite_);
    if (update_) require_writable(suite_);
    if (junit_) check_output(*junit_, {suite_});
    const std::vector<Outcome> outcomes = run_cases(suite, suite_);

    const bool is_whole = std::ranges::all_of(outcomes, &std::string::empty, &Outcome::error);
    const bool stores = update_ && is_whole;

    Table table{{"case", "result", "stored", "now", "change", "tolerance"}};
    std::vector<TestCase> tests;
    std::vector<WideCount> costs;
    for (std::size_t i = 0; i < outcomes.size(); ++i) {
      const SuiteCase& entry = suite.cases()[i];
      const Outcome& outcome = outcomes[i];
      if (!outcome.error.empty()) {
        table.push_back({entry.name, "ERROR"});
        tests.push_back({entry.name, 0, TestCase::Result::broken, outcome.error});
        continue;
      }
      const CostChange cost_change = cost_change_of(entry, outcome.cost);
      const bool has_failed =
          !stores && (cost_change == CostChange::worse || cost_change == CostChange::not_stored);
      table.push_back(
          {entry.name,
           stores && !entry.stored_cost ? "new" : cost_change_names[static_cast<std::size_t>(cost_change)],
           entry.stored_cost ? with_separators(*entry.stored_cost) : "-", with_separators(outcome.cost),
           change(entry.stored_cost.value_or(0), outcome.cost), fmt::format("{:g}%", 100 * entry.tolerance)});
      const std::vector<std::string>& row = table.back();
      tests.push_back({entry.name, outcome.seconds,
                       has_failed ? TestCase::Result::failed : TestCase::Result::passed,
                       fmt::format("{}: the cost is {}, and {} is stored, with a tolerance of {}", row[1],
                                   row[3], entry.stored_cost ? row[2] : "none", row[5])});
      costs.push_back(outcome.cost);
    }
    if (stores) write_output(suite_, [&](std::ostream& out) { suite.write_updated(out, costs); });
    if (junit_) write_output(*junit_, [&](std::ostream& out) { write_junit(out, suite_, tests); });
    const std::size_t failures =
        tests.size() - std::ranges::count(tests, TestCase::Result::passed, &TestCase::result);
    if (!junit_ || !is_standard_output(*junit_)) {
      write_output("", [&](std::ostream& out) {
        write_aligned(out, table, 2);
        fmt::print(out, "{} of {} {}\n", failures > 0 ? failures : tests.size(), tests.size(),
                   stores         ? "stored"
                   : !is_whole    ? "failed, and the suite is unchanged"
                   : failures > 0 ? "failed; if the new costs are right, store them with --update"
                                  : "passed");
      });
    }
    return !is_whole ? bad_input_status : failures > 0 ? failed_check_status : 0;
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
