#include "report/text/metrics_text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "core/text.hpp"

namespace rankfit {

std::string labelled(std::string_view label, std::string_view text) {
  return fmt::format("{:<16}{}\n", label, text);
}

std::string with_separators(WideCount number) {
  std::string text = fmt::format("{}", number);
  for (std::size_t end = text.size(); end > 3; end -= 3) text.insert(end - 3, ",");
  return text;
}

std::string byte_size(WideCount bytes) {
  constexpr std::array units{"B", "kB", "MB", "GB", "TB", "PB", "EB"};
  auto value = static_cast<double>(bytes);
  std::size_t unit = 0;
  for (; value >= 999.95 && unit + 1 < units.size(); ++unit) value /= 1000;
  return fmt::format("{:.{}f} {}", value, unit == 0 ? 0 : 1, units[unit]);
}

std::string change(WideCount before, WideCount after) {
  if (before == 0) return "";
  if (after == before) return "same";
  const double percent = 100 * (static_cast<double>(after) / static_cast<double>(before) - 1);
  // Rounding must not claim that nothing has changed, or that nothing is left.
  if (std::abs(percent) < 0.05) return after > before ? "<0.1% more" : "<0.1% less";
  return fmt::format("{:+.1f}%", std::max(percent, after == 0 ? -100 : -99.9));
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
  if (machine.distance_matrix() != nullptr)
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

std::string describe_origins(const Machine& machine) {
  const Origins& origins = machine.parts().origins;
  if (origins.nodes.empty()) return "";
  const std::size_t shapes = machine.parts().nodes.size();
  const std::string network = machine.hosts().size() == 1 ? ""
                              : origins.network.empty()
                                  ? "; no network is given, so the nodes are equidistant"
                                  : "; network from " + origins.network;
  return printable(fmt::format(
      "{}; {} from {}{}", origins.is_this_host_alone ? "this host alone" : "hosts from " + origins.hosts,
      shapes == 1 ? "node shape" : fmt::format("{} node shapes", shapes), origins.nodes, network));
}

}  // namespace rankfit
