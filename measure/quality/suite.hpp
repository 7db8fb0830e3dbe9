#pragma once

#include <iosfwd>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/error.hpp"
#include "core/ids.hpp"

namespace rankfit {

/// A line of a suite.
struct SuiteCase {
  std::string name;
  std::optional<WideCount> stored_cost;
  std::vector<std::string> arguments;  // for `map`
  double tolerance;                    // as a share of the stored cost
  Where where;
  std::size_t cost_column;  // where the cost stands in the line, and its length there
  std::size_t cost_length;
};

enum class CostChange { same, better, worse, not_stored };

CostChange cost_change_of(const SuiteCase& entry, WideCount cost);

/// Cases with their stored costs; docs/mapping.md has the format.
class Suite {
 public:
  explicit Suite(const std::string& path);

  const std::vector<SuiteCase>& cases() const { return cases_; }

  /// The file as it was, but for these costs, one for each case.
  void write_updated(std::ostream& out, std::span<const WideCount> costs) const;

 private:
  std::vector<std::string> lines_;  // with their ends
  std::vector<SuiteCase> cases_;
};

}  // namespace rankfit
