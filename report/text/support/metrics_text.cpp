#include "report/text/support/metrics_text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "core/text.hpp"

namespace rankfit {

std::string labelled(std::string_view label, std::string_view text) {
  return fmt::format("{:<16}{}\n", label, text);
}

std::string gap(WideCount lower_bound, WideCount cost) {
  if (lower_bound == cost) return "gap 0%: proven optimal";
  const double share = static_cast<double>(cost - lower_bound) / static_cast<double>(cost);
  return fmt::format("gap {:.1f}%: at most that is left to gain", std::ceil(1000 * share) / 10);
}

std::string describe_problem(std::uint32_t ranks, const Machine& machine) {
  return fmt::format("{} on {}", counted(ranks, "rank"), describe_machine(machine));
}

std::string describe_machine(const Machine& machine) {
  if (machine.physical_levels().empty())
    return fmt::format("{}; distances from a matrix", counted(machine.slots(), "slot"));
  const DistanceMatrix* between_hosts = machine.parts().host_distances.get();
  std::vector<std::string> distances;
  for (const Level& level :
       std::span(machine.levels())
           .first(between_hosts == nullptr ? machine.levels().size() : machine.host_level() + 1))
    distances.push_back(fmt::format("{} {}", level.name, level.distance));
  if (between_hosts != nullptr)
    distances.push_back(fmt::format("network {} to {}", machine.levels()[machine.host_level() + 1].distance,
                                    std::ranges::max(between_hosts->distances)));
  const std::uint32_t cores = machine.parts().cores_per_rank;
  return fmt::format("{} with {}{}; distances: {}", counted(machine.hosts().size(), "host"),
                     counted(machine.slots(), "slot"), cores == 1 ? "" : fmt::format(" of {} cores", cores),
                     fmt::join(distances, ", "));
}

}  // namespace rankfit
