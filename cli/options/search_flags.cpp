#include "cli/options/search_flags.hpp"

#include <fmt/format.h>

#include <array>

#include "cli/input.hpp"
#include "core/parallel.hpp"
#include "core/text.hpp"
#include "heuristics/catalog.hpp"

namespace rankfit {
namespace {

constexpr std::uint32_t max_threads = 1024;
/// More would gain little, and login nodes are shared.
constexpr int most_default_threads = 16;

struct EffortName {
  std::string_view name;
  Effort effort;
};
constexpr std::array efforts{EffortName{"fast", Effort::fast}, EffortName{"default", Effort::standard},
                             EffortName{"strong", Effort::strong}};

struct ObjectiveName {
  std::string_view name;
  Objective objective;
};
constexpr std::array objectives{ObjectiveName{"distance", Objective::distance},
                                ObjectiveName{"time", Objective::time}};

std::chrono::steady_clock::time_point deadline_after(double seconds) {
  const std::chrono::duration<double> limit(seconds);
  return std::chrono::steady_clock::now() + std::chrono::ceil<std::chrono::microseconds>(limit);
}

}  // namespace

std::vector<Argument> SearchOptions::after(std::vector<Argument> own) {
  own.insert(
      own.end(),
      {{"--effort", "NAME", choices(efforts), &effort_},
       {"--objective", "NAME",
        "What to lower: the predicted time, or distance, the sum of bytes times distance, which is the "
        "default for a bare hierarchy or a distance matrix",
        &objective},
       {"--pack", "", "Let hosts take other numbers of ranks than they do by default", &pack_},
       {"--pin", "RANKS",
        "These stay where they are by default, such as 0 or 0,8-11; or 'none'" +
            (pins ? "; by default " + *pins : ""),
        &pins},
       {"--time-limit", "SECONDS",
        "Stop searching then, and give the best so far" + (time_limit ? "; by default " + *time_limit : ""),
        &time_limit},
       {"--seed", "N", "The same seed gives the same placement", &seed_},
       {"--threads", "N", "By default one for each CPU, up to 16", &threads_}});
  return own;
}

Search SearchOptions::search() const {
  if (objective) find_by_name(objectives, *objective, "objective", {"--objective"});
  const auto seed = parse_digits(seed_);
  if (!seed)
    throw InputError({"--seed"}, fmt::format("{} is not a seed", quote(seed_)),
                     "give a whole number from 0 to 2^64 - 1");
  return {*seed, find_by_name(efforts, effort_, "effort", {"--effort"}).effort,
          time_limit ? std::optional(deadline_after(*seconds())) : std::nullopt};
}

Objective SearchOptions::objective_on(const Machine& machine) const {
  if (!objective) return machine.parts().prefers_distance ? Objective::distance : Objective::time;
  const Objective chosen = find_by_name(objectives, *objective, "objective", {"--objective"}).objective;
  if (chosen == Objective::time && machine.distance_matrix() != nullptr)
    throw InputError({"--objective"}, "a distance matrix has no links to predict a time for",
                     "use 'distance', or describe the network in a machine file");
  return chosen;
}

std::optional<double> SearchOptions::seconds() const {
  return time_limit ? std::optional(parse_time(*time_limit, 0.001, "--time-limit")) : std::nullopt;
}

std::vector<Rank> SearchOptions::pinned(std::uint32_t ranks) const {
  if (!pins || lowercase(*pins) == "none") return {};
  const std::vector<std::uint32_t> numbers = parse_ranges(*pins, ranks, "rank", {"--pin"});
  return std::vector<Rank>(numbers.begin(), numbers.end());
}

int SearchOptions::threads() const {
  if (threads_)
    return static_cast<int>(parse_number(*threads_, 1, max_threads, "thread count", {"--threads"}));
  return std::min(available_threads(), most_default_threads);
}

std::string heuristics_help() {
  std::string help = "Refiners may follow a heuristic, as in metis+anneal:";
  for (const Heuristic& heuristic : catalog()) {
    help += fmt::format("\n  {:<14}{}{}", fmt::format("{}:", heuristic.name),
                        heuristic.role == Role::refiner ? "refiner: " : "", heuristic.summary);
  }
  return help;
}

}  // namespace rankfit
