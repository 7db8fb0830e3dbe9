#include "profiler/format/phase_selection.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "profiler/parts/parts.hpp"

namespace rankfit {

bool counts_by_default(std::string_view phase) {
  return phase != parts::startup_phase && phase != parts::off_phase;
}

PhaseSelection PhaseSelection::parse(std::optional<std::string_view> list) {
  PhaseSelection selection;
  if (!list) return selection;
  selection.mode_ = *list == "all" ? Mode::all : Mode::named;
  selection.whole_name_ = *list;
  for (const std::string_view name : split(*list, ',')) selection.names_.emplace_back(name);
  return selection;
}

bool PhaseSelection::includes(std::string_view phase) const {
  if (mode_ == Mode::by_default) return counts_by_default(phase);
  return mode_ == Mode::all || phase == whole_name_ || std::ranges::count(names_, phase) > 0;
}

std::optional<std::string> PhaseSelection::first_missing_from(const std::set<std::string>& phases) const {
  if (mode_ != Mode::named || phases.contains(whole_name_)) return std::nullopt;
  for (const std::string& name : names_) {
    if (!phases.contains(name) && name != parts::main_phase) return name;
  }
  return std::nullopt;
}

}  // namespace rankfit
