#include "cli/baseline.hpp"

#include <fmt/format.h>

#include "cli/input.hpp"
#include "core/text.hpp"
#include "mapper/recorded_placement.hpp"

namespace rankfit {

Baseline baseline_for(const Profile& profile, const Machine& machine, const Launcher& launcher) {
  Baseline usual{
      default_placement(launcher, machine, profile.traffic.ranks),
      machine.parts().fills_in_slot_order ? "rank i on slot i" : fmt::format("{}'s", launcher.program),
      {}};
  const Command own = wishes_of(job_of(profile), machine.node()).value_or(Wishes{}).mapping_options;
  if (own.empty()) return usual;
  const std::string options = printable(shell_line(own));
  if (!machine.parts().fills_in_slot_order && profile.missing_ranks == 0) {
    if (auto recorded = recorded_placement(profile.loads, machine)) {
      return {std::move(*recorded), fmt::format("the profiled run's ({})", options), {}};
    }
  }
  usual.notes.push_back(
      fmt::format("the profiled run had '{}', which neither placement here follows", options));
  return usual;
}

}  // namespace rankfit
