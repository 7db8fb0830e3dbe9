#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <deque>
#include <filesystem>

#include "cli/command_line.hpp"
#include "cli/options/input_flags.hpp"
#include "cli/options/layout_flags.hpp"
#include "cli/options/machine_flags.hpp"
#include "cli/options/result_output.hpp"
#include "cli/options/search_flags.hpp"
#include "cli/progress.hpp"
#include "core/io/output_file.hpp"
#include "core/text.hpp"
#include "launch/job_process.hpp"
#include "measure/quality/comparison.hpp"
#include "profiler/format/input.hpp"
#include "report/html/page.hpp"
#include "report/html/result_pages.hpp"
#include "report/json/comparison_json.hpp"
#include "report/text/comparison_text.hpp"

namespace rankfit {
namespace {

constexpr std::uint32_t max_seeds = 10'000;

struct ComparisonFormat {
  std::string_view name;
  void (*write)(std::ostream& out, std::span<const HeuristicResult> results);
};
constexpr std::array comparison_formats{
    ComparisonFormat{"table", write_comparison_table}, ComparisonFormat{"csv", write_comparison_csv},
    ComparisonFormat{"json", write_comparison_json}, ComparisonFormat{"html", write_comparison_page}};

class CompareCommand final : public Subcommand {
  std::vector<Argument> arguments() override {
    return joined(
        {{{"inputs", "FILE", "Profiles or matrices, as for 'map'", &inputs_},
          phase_argument(phases_),
          {"--heuristics,--heuristic", "LIST",
           "Separated by commas; by default all that can take the job. " + heuristics_help(), &heuristics_},
          {"--seeds", "N", "Run each with this many seeds, from --seed on", &seeds_},
          choice("--format", comparison_formats, "", &format_),
          {"--json", "", "The same as --format json", &json_},
          {"--csv", "", "The same as --format csv", &csv_},
          output_argument(
              "Instead of standard output; a name that ends in .csv, .json or .html sets the format",
              &output_)},
         matrix_.arguments(),
         search_.arguments(),
         layout_.arguments(),
         machine_.arguments()});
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
    return find_by_name(comparison_formats, names.front(), "format", {"--format"});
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

  int run() override {
    const ComparisonFormat& style = format();
    const std::vector<Chain> chosen = chosen_chains();
    const std::uint32_t seeds = parse_number(seeds_, 1, max_seeds, "number of seeds", {"--seeds"});
    PlanOptions options = layout_.parse(machine_.parse(), search_.parse());
    std::vector<std::optional<std::string>> files = machine_.files();
    files.insert(files.end(), inputs_.begin(), inputs_.end());
    for (const Chain& chain : chosen) files.emplace_back(chain.program);
    check_output(output_, files);
    if (style.write == write_comparison_page) require_pages({"--format html"});

    // All are read first, so that a bad one is found before time is spent.
    std::deque<JobLayout> layouts;
    for (const std::string& input : inputs_) {
      layouts.push_back(lay_out_recorded(read_input(input, matrix_.parse(), parse_selection(phases_)), input,
                                         options, nullptr));
      print_notes(caveats(layouts.back().profile));
    }

    std::vector<HeuristicResult> results;
    Progress progress;
    for (std::size_t i = 0; i < layouts.size(); ++i) {
      const HeuristicResult baseline =
          results.emplace_back(default_result(layouts[i], inputs_[i], options.search.seed));
      const std::vector<Chain> chains =
          heuristics_.empty() ? all_chains(layouts[i], {"--heuristics"}) : chosen;
      for (const Chain& chain : chains) {
        progress.show(fmt::format("{}: {}, {} of {}", inputs_[i], chain.name(), &chain - chains.data() + 1,
                                  chains.size()));
        options.search.chain = chain;
        const HeuristicResult& result = results.emplace_back(run_seeds(layouts[i], options, seeds, baseline));
        progress.clear();
        if (!result.error.empty()) say(printable(result.input) + ": " + result.error);
      }
    }
    write_output(output_, [&](std::ostream& out) { style.write(out, results); });
    return std::ranges::all_of(results, &std::string::empty, &HeuristicResult::error) ? 0 : bad_input_status;
  }

  MachineFlags machine_;
  LayoutFlags layout_;
  SearchFlags search_;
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
