#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace rankfit {

/// All but the start-up, and what the program switched off.
bool counts_by_default(std::string_view phase);

/// The phases to read. Unless it is parsed from a list, they are those that count by default.
class PhaseSelection {
 public:
  /// Names separated by commas, or "all". Without a list, it is the default.
  static PhaseSelection parse(std::optional<std::string_view> list);

  bool is_default() const { return mode_ == Mode::by_default; }
  bool includes(std::string_view phase) const;

  /// The first name that is none of these phases. The main phase always exists.
  std::optional<std::string> first_missing_from(const std::set<std::string>& phases) const;

 private:
  enum class Mode { by_default, all, named };

  Mode mode_ = Mode::by_default;
  std::vector<std::string> names_;
  std::string whole_name_;  // the list as one name, since a program may put commas in a phase's name
};

}  // namespace rankfit
