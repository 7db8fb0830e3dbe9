// Replays measured series of run times under tune's search, and sets it beside three runs of each layout.
//
//   tune_replay SERIES.csv [SEEDS]
//
// The file has a header, and then "program,nodes,threads_per_rank,time" for each run on full nodes of 128
// cores. A run takes one of its layout's times at random. The job as typed has the fewest threads. A layout
// that the series lacks fails at once.

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <fstream>
#include <map>
#include <numeric>
#include <random>

#include "core/statistics/median.hpp"
#include "core/text.hpp"
#include "measure/tune/layout_search.hpp"

namespace {

using namespace rankfit;
using Series = std::map<std::uint32_t, std::vector<double>>;  // by threads

constexpr std::uint32_t cores = 128;

double mean_of(const std::vector<double>& times) {
  return std::reduce(times.begin(), times.end()) / static_cast<double>(times.size());
}

struct Outcome {
  std::uint32_t threads;
  double seconds;
};

Outcome replay(const Series& series, unsigned seed) {
  std::mt19937 random(seed);
  const std::uint32_t fewest = series.begin()->first;
  LayoutSearch search({.cores = cores, .memory_domains = 8}, {1, cores / fewest, fewest}, {});
  double spent = 0;
  const auto run = [&](std::size_t entry, double limit) {
    const RankLayout& layout = search.entries[entry].layout;
    LayoutRun result;
    if (entry > 0 && layout == search.entries.front().layout) return result.same_as = 0, result;
    if (layout.threads_per_node() != cores || !series.contains(layout.threads))
      return result.run.failure = "not in the series", result;
    const std::vector<double>& times = series.at(layout.threads);
    const double seconds = times[random() % times.size()];
    spent += std::min(seconds, limit);
    result.run.seconds = seconds;
    result.run.ran_out_of_time = seconds > limit;
    result.run.wall = std::chrono::ceil<std::chrono::milliseconds>(std::chrono::duration<double>(seconds));
    return result;
  };
  search.play(run, [](std::size_t /*entry*/, const TimedRun& /*run*/) {});
  return {search.entries[Standings(search.entries).choice().value()].layout.threads, spent};
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 2) return fmt::print(stderr, "usage: tune_replay SERIES.csv [SEEDS]\n"), 2;
  const unsigned seeds = argc > 2 ? parse_number(argv[2], 1, 1'000'000, "number of seeds", {}) : 1000;
  std::map<std::pair<std::string, int>, Series> all;
  std::ifstream file(argv[1]);
  std::string line;
  for (std::getline(file, line); std::getline(file, line);) {
    const std::vector<std::string_view> cells = split(line, ',');
    all[{std::string(cells.at(0)), std::stoi(std::string(cells.at(1)))}]
       [parse_number(cells.at(2), 1, cores, "number of threads", {argv[1]})]
           .push_back(std::stod(std::string(cells.at(3))));
  }

  // The series count by their times, by their node-hours, or all alike.
  std::array<double, 3> spent{};
  std::array<double, 3> exhaustive{};
  double all_within = 0;
  double all_loss = 0;
  fmt::print("{:18} {:>5} {:>9} {:>9} {:>9} {:>12}\n", "program", "nodes", "within 3%", "by median",
             "mean loss", "machine time");
  for (const auto& [name, series] : all) {
    double best = HUGE_VAL;
    double thrice = 0;
    for (const auto& layout : series)
      best = std::min(best, mean_of(layout.second)), thrice += 3 * mean_of(layout.second);
    double best_median = HUGE_VAL;
    for (const auto& layout : series) best_median = std::min(best_median, median_of(layout.second));
    double within = 0;
    double within_by_median = 0;
    double loss = 0;
    double seconds = 0;
    for (unsigned seed = 0; seed < seeds; ++seed) {
      const Outcome outcome = replay(series, seed);
      const double excess = mean_of(series.at(outcome.threads)) / best - 1;
      within += excess <= 0.03 ? 1.0 / seeds : 0;
      within_by_median += median_of(series.at(outcome.threads)) <= 1.03 * best_median ? 1.0 / seeds : 0;
      loss += excess / seeds;
      seconds += outcome.seconds / seeds;
    }
    const std::array weights{1.0, 1.0 * name.second, 1 / best};
    for (std::size_t i = 0; i < weights.size(); ++i)
      spent[i] += weights[i] * seconds, exhaustive[i] += weights[i] * thrice;
    all_within += within / static_cast<double>(all.size());
    all_loss += loss / static_cast<double>(all.size());
    fmt::print("{:18} {:5} {:8.0f}% {:8.0f}% {:8.1f}% {:11.0f}%\n", name.first, name.second, 100 * within,
               100 * within_by_median, 100 * loss, 100 * seconds / thrice);
  }
  fmt::print(
      "all series: within 3% in {:.1f}%, mean loss {:.2f}%; of three runs each: {:.0f}% of the time, {:.0f}% "
      "of "
      "the node-hours, {:.0f}% with each series' best time as its unit\n",
      100 * all_within, 100 * all_loss, 100 * spent[0] / exhaustive[0], 100 * spent[1] / exhaustive[1],
      100 * spent[2] / exhaustive[2]);
} catch (const std::exception& error) {
  std::fprintf(stderr, "tune_replay: %s\n", error.what());
  return 2;
}
