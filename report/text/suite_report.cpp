#include "report/text/suite_report.hpp"

#include <fmt/format.h>
#include <fmt/ostream.h>

#include <algorithm>
#include <array>

#include "core/io/quantities.hpp"
#include "core/parameter.hpp"

namespace rankfit {

SuiteReport::SuiteReport(const Suite& suite, std::span<const CaseResult> results, bool is_stored)
    : is_stored_(is_stored) {
  constexpr std::array change_names{"ok", "better", "WORSE", "NO COST STORED"};
  for (std::size_t i = 0; i < results.size(); ++i) {
    const SuiteCase& entry = suite.cases()[i];
    const CaseResult& result = results[i];
    if (!result.error.empty()) {
      table_.push_back({entry.name, "ERROR"});
      tests_.push_back({entry.name, 0, TestCase::Result::broken, result.error});
      continue;
    }
    const CostChange cost_change = cost_change_of(entry, result.cost);
    const bool has_failed =
        !is_stored && (cost_change == CostChange::worse || cost_change == CostChange::not_stored);
    table_.push_back(
        {entry.name,
         is_stored && !entry.stored_cost ? "new" : change_names[static_cast<std::size_t>(cost_change)],
         entry.stored_cost ? with_separators(*entry.stored_cost) : "-", with_separators(result.cost),
         change(entry.stored_cost.value_or(0), result.cost), fmt::format("{:g}%", 100 * entry.tolerance)});
    const std::vector<std::string>& row = table_.back();
    tests_.push_back({entry.name, result.seconds,
                      has_failed ? TestCase::Result::failed : TestCase::Result::passed,
                      fmt::format("{}: the cost is {}, and {} is stored, with a tolerance of {}", row[1],
                                  row[3], entry.stored_cost ? row[2] : "none", row[5])});
  }
}

std::size_t SuiteReport::failures() const {
  return tests_.size() - std::ranges::count(tests_, TestCase::Result::passed, &TestCase::result);
}

void SuiteReport::write_text(std::ostream& out) const {
  const bool is_broken = std::ranges::count(tests_, TestCase::Result::broken, &TestCase::result) > 0;
  write_aligned(out, table_, 2);
  fmt::print(out, "{} of {} {}\n", failures() > 0 ? failures() : tests_.size(), tests_.size(),
             is_stored_  ? "stored"
             : is_broken ? "failed, and the suite is unchanged"
             : failures() > 0
                 ? fmt::format("failed; if the new costs are right, store them with {}", Parameter::update)
                 : "passed");
}

}  // namespace rankfit
