#pragma once

#include <ostream>
#include <span>
#include <vector>

#include "measure/quality/suite_run.hpp"
#include "report/text/junit.hpp"
#include "report/text/support/table.hpp"

namespace rankfit {

/// The results of a suite, beside its stored costs.
class SuiteReport {
 public:
  /// `is_stored` if the suite gets the new costs, so that none fails.
  SuiteReport(const Suite& suite, std::span<const CaseResult> results, bool is_stored);

  std::size_t failures() const;
  void write_text(std::ostream& out) const;
  std::span<const TestCase> tests() const { return tests_; }

 private:
  bool is_stored_;
  Table table_{{"case", "result", "stored", "now", "change", "tolerance"}};
  std::vector<TestCase> tests_;
};

}  // namespace rankfit
