#include <fmt/ostream.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <ostream>

#include "cli/command_line.hpp"
#include "cli/figures_text.hpp"
#include "cli/input.hpp"
#include "cli/junit.hpp"
#include "cli/map_task.hpp"
#include "cli/table.hpp"
#include "core/output_file.hpp"
#include "mapper/suite.hpp"

namespace rankfit {
namespace {

constexpr int failed_check_status = 1;
constexpr std::array standing_names{"ok", "better", "WORSE", "NO COST STORED"};

struct Outcome {
  WideCount cost;
  Standing standing;
  double seconds;

  bool has_failed() const { return standing == Standing::worse || standing == Standing::not_stored; }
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
    const MapTask task(options.input, options.phases, options.machine, options.chosen_format());
    const WideCount cost = find_mapping(task.request(chain, search, options.search)).figures.cost;
    return {cost, standing_of(entry, cost),
            std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count()};
  } catch (const InputError& error) {
    throw InputError(entry.where, error);
  }
}

std::vector<Outcome> run_cases(const Suite& suite, const std::string& path) {
  std::vector<MapOptions> options(suite.cases().size());
  for (std::size_t i = 0; i < options.size(); ++i)
    parse_words(options[i].arguments(), suite.cases()[i].arguments, suite.cases()[i].where);
  const InFolderOf folder(path);
  std::vector<Outcome> outcomes;
  for (std::size_t i = 0; i < options.size(); ++i) outcomes.push_back(run_case(suite.cases()[i], options[i]));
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

    Table table{{"case", "result", "stored", "now", "change", "tolerance"}};
    std::vector<TestCase> tests;
    std::vector<WideCount> costs;
    for (std::size_t i = 0; i < outcomes.size(); ++i) {
      const SuiteCase& entry = suite.cases()[i];
      const Outcome& outcome = outcomes[i];
      table.push_back(
          {entry.name,
           update_ && !entry.stored_cost ? "new" : standing_names[static_cast<std::size_t>(outcome.standing)],
           entry.stored_cost ? with_separators(*entry.stored_cost) : "-", with_separators(outcome.cost),
           change(entry.stored_cost.value_or(0), outcome.cost), fmt::format("{:g}%", 100 * entry.tolerance)});
      const std::vector<std::string>& row = table.back();
      tests.push_back({entry.name, outcome.seconds, outcome.has_failed() && !update_,
                       fmt::format("{}: the cost is {}, and {} is stored, with a tolerance of {}", row[1],
                                   row[3], entry.stored_cost ? row[2] : "none", row[5])});
      costs.push_back(outcome.cost);
    }
    if (update_) write_output(suite_, [&](std::ostream& out) { suite.write_updated(out, costs); });
    if (junit_) write_output(*junit_, [&](std::ostream& out) { write_junit(out, suite_, tests); });
    const auto failures = std::ranges::count(tests, true, &TestCase::has_failed);
    if (!junit_ || !is_standard_output(*junit_)) {
      write_output("", [&](std::ostream& out) {
        write_aligned(out, table, 2);
        fmt::print(out, "{} of {} {}\n", failures > 0 ? static_cast<std::size_t>(failures) : tests.size(),
                   tests.size(),
                   update_        ? "stored"
                   : failures > 0 ? "failed; if the new costs are right, store them with --update"
                                  : "passed");
      });
    }
    return failures > 0 ? failed_check_status : 0;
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
