#include "cli/options/search_flags.hpp"

#include <fmt/format.h>

#include <array>

#include "core/parallel.hpp"
#include "core/text.hpp"
#include "heuristics/catalog.hpp"
#include "profiler/parts/parts.hpp"

namespace rankfit {
namespace {

constexpr std::uint32_t max_threads = 1024;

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

}  // namespace

std::vector<Argument> SearchFlags::arguments(const Defaults& defaults) {
  const auto by_default = [](const std::string& value) {
    return value.empty() ? "" : "; by default " + value;
  };
  return {choice("--effort", efforts, "", &effort_),
          {"--objective", "NAME",
           "What to lower: the predicted time, or distance, the sum of bytes times distance, which is the "
           "default for a bare hierarchy or a distance matrix",
           &objective_},
          {"--pack", "", "Let hosts take other numbers of ranks than they do by default", &pack_},
          {"--pin", "RANKS",
           "These stay where they are by default, such as 0 or 0,8-11; or 'none'" + by_default(defaults.pins),
           &pins_},
          {"--time-limit", "SECONDS",
           "Stop searching then, and give the best so far" + by_default(defaults.time_limit), &time_limit_},
          {"--seed", "N", "The same seed gives the same placement", &seed_},
          {"--threads", "N", "By default one for each CPU, up to 16", &threads_}};
}

SearchOptions SearchFlags::parse(const std::string& heuristic) const {
  const auto seed = parse_digits(seed_);
  if (!seed)
    throw InputError({"--seed"}, fmt::format("{} is not a seed", quote(seed_)),
                     "give a whole number from 0 to 2^64 - 1");
  SearchOptions options{.chain = parse_chain(heuristic, {"--heuristic"}),
                        .seed = *seed,
                        .effort = find_by_name(efforts, effort_, "effort", {"--effort"}).effort,
                        .time_limit = time_limit(),
                        .threads = threads_ ? static_cast<int>(parse_number(*threads_, 1, max_threads,
                                                                            "thread count", {"--threads"}))
                                            : default_threads(),
                        .may_pack = pack_};
  if (objective_)
    options.objective = find_by_name(objectives, *objective_, "objective", {"--objective"}).objective;
  if (pins_)
    options.pinned = parse_ranges(lowercase(*pins_) == "none" ? "" : *pins_, max_ranks, "rank", {"--pin"});
  return options;
}

std::optional<double> SearchFlags::time_limit() const {
  return time_limit_ ? std::optional(parse_time(*time_limit_, 0.001, "--time-limit")) : std::nullopt;
}

double parse_time(const std::string& text, double least, const std::string& flag) {
  const std::optional<double> seconds = parts::parse_seconds(text);
  if (seconds >= least) return *seconds;
  throw InputError({flag}, quote(text) + " is not a usable time",
                   fmt::format("give seconds, from {} to 10000000, such as 2.5", least));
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
