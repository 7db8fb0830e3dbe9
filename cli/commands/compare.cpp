#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <filesystem>

#include "cli/command_line.hpp"
#include "cli/input.hpp"
#include "cli/options/result_output.hpp"
#include "cli/progress.hpp"
#include "core/io/output_file.hpp"
#include "core/text.hpp"
#include "planner/plan.hpp"
#include "report/html/page.hpp"
#include "report/text/comparison_text.hpp"

namespace rankfit {
namespace {

constexpr std::uint32_t max_seeds = 10'000;

SeedResult result_of(const MapTask& task, const Placement& placement, std::uint64_t seed, double seconds) {
  const Metrics metrics = evaluate(task.profile.traffic, task.machine, placement);
  const std::optional<Prediction> prediction = task.predict(task.machine, placement);
  return {seed,
          metrics.cost,
          metrics.off_node_bytes,
          busiest_node_bytes(task.profile.traffic, task.machine, placement),
          seconds,
          prediction ? std::optional(prediction->after.communication()) : std::nullopt};
}

class CompareCommand final : public Subcommand {
  std::vector<Argument> arguments() override {
    return machine_.after(job_.after(search_.after(matrix_.after(
        {{"inputs", "FILE", "Profiles or matrices, as for 'map'", &inputs_},
         phase_argument(phases_),
         {"--heuristics,--heuristic", "LIST",
          "Separated by commas; by default all that can take the job. " + heuristics_help(), &heuristics_},
         {"--seeds", "N", "Run each with this many seeds, from --seed on", &seeds_},
         {"--format", "NAME", choices(comparison_formats()), &format_},
         {"--json", "", "The same as --format json", &json_},
         {"--csv", "", "The same as --format csv", &csv_},
         {"-o,--output", "FILE",
          "Instead of standard output; a name that ends in .csv, .json or .html sets the format",
          &output_}}))));
  }

  const ComparisonFormat& format() const {
    std::vector<std::string> names;
    if (format_) names.push_back(lowercase(*format_));
    if (json_) names.emplace_back("json");
    if (csv_) names.emplace_back("csv");
    if (names.size() > 1 && names[0] != names[1])
      throw InputError({"--format"}, "two formats are asked for", "keep one of them");
    const std::string ending = lowercase(std::filesystem::path(output_).extension().string());
    names.push_back(ending == ".csv" || ending == ".json" ? ending.substr(1)
                    : names_a_page(output_)               ? "html"
                                                          : "table");
    return find_by_name(comparison_formats(), names.front(), "format", {"--format"});
  }

  std::vector<Chain> chosen_chains() const {
    std::vector<Chain> chains;
    for (const std::string& list : heuristics_) {
      for (const std::string_view names : split(list, ',')) {
        if (lowercase(names) != "default") chains.push_back(parse_chain(names, {"--heuristics"}));
      }
    }
    return chains;
  }

  static std::vector<Chain> all_chains(const MapTask& task) {
    std::vector<Chain> chains;
    for (const Heuristic& heuristic : catalog()) {
      if (heuristic.role != Role::external &&
          heuristic.can_take(task.profile.traffic.ranks, task.machine.slots()))
        chains.push_back({{&heuristic}, {}, {"--heuristics"}});
    }
    return chains;
  }

  /// One that fails does not cost the user the results of the others.
  void run_seeds(const MapTask& task, const Chain& chain, std::uint32_t seeds, HeuristicResult& result,
                 Progress& progress) const {
    try {
      for (std::uint32_t turn = 0; turn < seeds; ++turn) {
        const auto start = std::chrono::steady_clock::now();
        Search search = search_.search();
        search.seed += turn;
        const Mapping mapping = find_mapping(task.request(chain, search, search_, true));
        const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
        result.seeds.push_back(result_of(task, mapping.placement, search.seed, time.count()));
      }
    } catch (const InputError& error) {
      progress.clear();
      result.seeds.clear();
      result.error = error.what();
      fmt::print(stderr, "rankfit: {}: {}\n", printable(result.input), result.error);
    }
  }

  int run() override {
    const ComparisonFormat& layout = format();
    const std::vector<Chain> chosen = chosen_chains();
    const std::uint32_t seeds = parse_number(seeds_, 1, max_seeds, "number of seeds", {"--seeds"});
    const std::uint64_t first_seed = search_.search().seed;
    search_.threads();
    std::vector<std::optional<std::string>> files = machine_.files();
    files.insert(files.end(), inputs_.begin(), inputs_.end());
    for (const Chain& chain : chosen) files.emplace_back(chain.program);
    check_output(output_, files);
    if (layout.name == "html") require_pages({"--format html"});
    // All are read first, so that a bad one is found before time is spent.
    std::deque<MapTask> tasks;
    for (const std::string& input : inputs_)
      print_notes(caveats(
          tasks
              .emplace_back(MapTask::of_profile(read_input(input, matrix_.options(), {.phases = phases_}),
                                                input, machine_, job_, nullptr))
              .profile));

    std::vector<HeuristicResult> results;
    Progress progress;
    for (std::size_t i = 0; i < tasks.size(); ++i) {
      const SeedResult usual = result_of(tasks[i], tasks[i].baseline.placement, first_seed, 0);
      results.push_back({inputs_[i], "default", usual.cost, {usual}, {}});
      const std::vector<Chain> chains = heuristics_.empty() ? all_chains(tasks[i]) : chosen;
      for (const Chain& chain : chains) {
        progress.show(fmt::format("{}: {}, {} of {}", inputs_[i], chain.name(), &chain - chains.data() + 1,
                                  chains.size()));
        run_seeds(tasks[i], chain, seeds,
                  results.emplace_back(HeuristicResult{inputs_[i], chain.name(), usual.cost, {}, {}}),
                  progress);
      }
    }
    progress.clear();
    write_output(output_, [&](std::ostream& out) { layout.write(out, results); });
    return std::ranges::all_of(results, &std::string::empty, &HeuristicResult::error) ? 0 : bad_input_status;
  }

  MachineOptions machine_;
  JobOptions job_;
  SearchOptions search_;
  MatrixFlags matrix_;
  std::vector<std::string> inputs_;
  std::optional<std::string> phases_;
  std::vector<std::string> heuristics_;
  std::string seeds_ = "1";
  std::optional<std::string> format_;
  bool json_ = false;
  bool csv_ = false;
  std::string output_;
};

}  // namespace

Subcommand& compare_command() {
  static CompareCommand command;
  return command;
}

}  // namespace rankfit
