#include <fmt/format.h>
#include <fmt/ostream.h>
#include <nlohmann/json.hpp>

#include <array>
#include <cmath>
#include <filesystem>
#include <sstream>

#include "analysis/difference.hpp"
#include "cli/input.hpp"
#include "cli/options/result_output.hpp"
#include "cli/progress.hpp"
#include "core/text.hpp"
#include "report/html/page.hpp"
#include "report/text/table.hpp"
#include "topology/speeds.hpp"

namespace rankfit {
namespace {

struct ScalingName {
  std::string_view name;
  Scaling scaling;
};
constexpr std::array scalings{ScalingName{"strong", Scaling::strong}, ScalingName{"weak", Scaling::weak}};

double share_of(const Change& change, const Difference& difference) {
  return difference.run.second > 0 ? change.lost() / difference.run.second : 0;
}

void write_changes(std::ostream& out, const Difference& difference, bool scales, const std::string& title,
                   std::span<const Change> changes, double least_share) {
  constexpr std::size_t most_rows = 10;
  Table table{
      {title, "", "first", scales ? "ideal" : "", "second", scales ? "lost" : "change", "of the run"}};
  for (const Change& change : changes) {
    if (table.size() > most_rows || std::abs(share_of(change, difference)) < least_share) continue;
    table.push_back({change.name, change.location, duration_text(change.first),
                     scales ? duration_text(change.expected) : "", duration_text(change.second),
                     (change.lost() < 0 ? "-" : "+") + duration_text(std::abs(change.lost())),
                     fmt::format("{:+.1f}%", 100 * share_of(change, difference))});
  }
  if (table.size() > 1) write_aligned(out << '\n', table, 2);
}

void write_difference(std::ostream& out, const Difference& difference, Scaling scaling) {
  constexpr double least_share = 0.005;
  const bool scales = scaling != Scaling::none;
  if (scales) {
    fmt::print(out, "From {} to {} ranks or threads, the {} scaling efficiency is {:.1f}%.\n",
               difference.first_workers, difference.second_workers,
               scaling == Scaling::strong ? "strong" : "weak",
               100 * difference.run.expected / difference.run.second);
  } else {
    fmt::print(
        out,
        "The second run takes {:.3g} times as long as the first. One run each says nothing about noise.\n",
        difference.run.second / difference.run.first);
  }
  write_changes(out, difference, scales, "The job", std::array{difference.run, difference.in_mpi}, 0);
  write_changes(out, difference, scales, "Lines, in the busiest threads", difference.lines, least_share);
  if (!difference.lines.empty() && std::abs(share_of(difference.lines.front(), difference)) >= least_share)
    fmt::print(out, "The first is reached by {}\n", printable(difference.lines.front().path));
  write_changes(out, difference, scales, "MPI functions, in the mean rank", difference.functions,
                least_share);
}

nlohmann::ordered_json difference_as_json(const Difference& difference,
                                          const std::optional<std::string>& scaling) {
  const auto entry = [&](const Change& change) {
    nlohmann::ordered_json fields{{"name", change.name},         {"first", change.first},
                                  {"expected", change.expected}, {"second", change.second},
                                  {"lost", change.lost()},       {"share", share_of(change, difference)}};
    if (!change.path.empty()) fields["location"] = change.location, fields["path"] = change.path;
    return fields;
  };
  nlohmann::ordered_json all{{"scaling", nullptr},
                             {"workers", {difference.first_workers, difference.second_workers}},
                             {"run", entry(difference.run)},
                             {"in_mpi", entry(difference.in_mpi)},
                             {"lines", nlohmann::ordered_json::array()},
                             {"functions", nlohmann::ordered_json::array()}};
  if (scaling) all["scaling"] = lowercase(trim(*scaling));
  for (const Change& change : difference.lines) all["lines"].push_back(entry(change));
  for (const Change& change : difference.functions) all["functions"].push_back(entry(change));
  return all;
}

std::string program_name(const RunData& run) {
  return run.profile.program.empty() ? "" : std::filesystem::path(run.profile.program.front()).filename();
}

class DiffCommand final : public Subcommand {
  std::vector<Argument> arguments() override {
    return output_.before(
        {{"first", "FILE", "The earlier or smaller run's profile", &first_},
         {"second", "FILE", "The later or larger run's", &second_},
         {"--scaling", "KIND",
          "strong: the same problem on more ranks or threads; weak: the same problem for each", &scaling_}});
  }

  int run() override {
    const Scaling scaling =
        scaling_ ? find_by_name(scalings, *scaling_, "scaling", {"--scaling"}).scaling : Scaling::none;
    output_.check({first_, second_});
    Progress progress;
    progress.show("reading the profiles");
    const RunData first = read_profiled_run(first_);
    const RunData second = read_profiled_run(second_);
    progress.clear();
    std::vector<std::string> notes;
    std::vector<std::string> gaps;
    for (const auto& [path, data] : {std::pair(first_, &first), std::pair(second_, &second)}) {
      if (data->seconds() == 0)
        throw InputError({path}, "the run took no time in the phases that count", "record a longer one");
      for (const std::string& note : notes_on_run(*data)) notes.push_back(printable(path) + ": " + note);
      for (const std::string& gap : gaps_in(data->profile)) gaps.push_back(printable(path) + ": " + gap);
    }
    const Difference difference = compare_runs(first, second, scaling);
    if (scaling_ && difference.second_workers <= difference.first_workers) {
      throw InputError(
          {second_},
          fmt::format("it has {} ranks or busy threads, and {} has {}", difference.second_workers,
                      quote(first_), difference.first_workers),
          "name the smaller run first, or leave out --scaling; threads count if both runs have samples");
    }
    if (program_name(first) != program_name(second))
      notes.push_back(fmt::format("the programs differ: {} and {}", quote(program_name(first)),
                                  quote(program_name(second))));
    if (difference.lines.empty())
      notes.emplace_back("lines are compared if both runs were recorded with --collect samples");
    std::ostringstream text;
    write_difference(text, difference, scaling);
    const nlohmann::ordered_json figures = difference_as_json(difference, scaling_);
    output_.write([&](std::ostream& out) { out << text.str(); },
                  [&](std::ostream& out) { print_json(out, figures); },
                  [&](std::ostream& out) {
                    write_page(out, {"diff",
                                     first_ + " and " + second_,
                                     text.str(),
                                     figures,
                                     {{"inputs", nlohmann::ordered_json::array({first_, second_})},
                                      {"notes", notes},
                                      {"missing", gaps}}});
                  });
    print_notes(notes);
    return 0;
  }

  std::string first_;
  std::string second_;
  std::optional<std::string> scaling_;
  ResultOutput output_;
};

}  // namespace

Subcommand& diff_command() {
  static DiffCommand command;
  return command;
}

}  // namespace rankfit
