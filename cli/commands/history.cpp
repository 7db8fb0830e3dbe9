#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>

#include "cli/command_line.hpp"
#include "cli/input.hpp"
#include "cli/options/result_output.hpp"
#include "cli/progress.hpp"
#include "core/text.hpp"
#include "launch/watch.hpp"
#include "planner/plan.hpp"
#include "report/html/page.hpp"
#include "report/text/history_text.hpp"
#include "report/text/table.hpp"

namespace rankfit {
namespace {

/// Maps a profile onto the hosts that it was recorded on.
std::optional<double> predicted_speedup_of(const std::string& path) try {
  Profile profile = read_input(path);
  if (profile.loads.empty()) return std::nullopt;
  std::vector<std::string> names;
  std::map<std::string, int> ranks;
  for (const RankLoad& load : profile.loads) {
    if (ranks[load.host]++ == 0) names.push_back(load.host);
  }
  for (std::string& name : names) name += fmt::format(":{}", ranks[name]);
  MapOptions options;
  parse_words(options.arguments(),
              {fmt::format("--hosts={},", fmt::join(names, ",")), "--time-limit=0.5", "--pin=0"}, {path});
  options.machine.may_reach_hosts = false;
  const Format* format = own_format(job_of(profile));
  const MapTask task = MapTask::of_profile(std::move(profile), path, options.machine, options.job, format);
  const MapRequest request =
      task.request(parse_chain("auto", {}), options.search.search(), options.search, true);
  const Mapping mapping = find_mapping(request);
  const auto [prediction, verdict] = task.judge(request, mapping);
  if (!prediction || (!verdict.use_it && mapping.was_cut_short)) return std::nullopt;
  return verdict.use_it ? prediction->change.speedup() : 1;
} catch (const InputError&) {
  return std::nullopt;
}

class HistoryCommand final : public Subcommand {
  std::vector<Argument> arguments() override {
    Argument folders{"folders", "FOLDER", "Stores, or folders of profiles; by default your own store",
                     &folders_};
    folders.is_optional = true;
    return output_.before({folders});
  }

  History read() const {
    constexpr std::chrono::seconds time_for_predictions(20);
    std::vector<std::string> folders = folders_;
    if (const std::string own = folders.empty() ? Store::of_user().folder() : "";
        std::filesystem::exists(own))
      folders.push_back(own);
    for (const std::string& folder : folders) conclude_abandoned_runs(Store(folder), SIZE_MAX);
    Progress progress;
    const auto deadline = std::chrono::steady_clock::now() + time_for_predictions;
    History history = read_history(folders, [&](const std::string& profile) {
      progress.show("mapping " + printable(profile));
      return std::chrono::steady_clock::now() < deadline ? predicted_speedup_of(profile) : std::nullopt;
    });
    progress.clear();
    return history;
  }

  int run() override {
    output_.check({});
    const History history = read();
    print_notes(history.notes);
    output_.write([&](std::ostream& out) { out << history_text(history); },
                  [&](std::ostream& out) { print_json(out, history_json(history)); },
                  [&](std::ostream& out) {
                    write_page(out, {"history", "Runs, and the node-hours saved", history_text(history),
                                     history_json(history), nlohmann::ordered_json::object()});
                  });
    return 0;
  }

  std::vector<std::string> folders_;
  ResultOutput output_;
};

}  // namespace

Subcommand& history_command() {
  static HistoryCommand command;
  return command;
}

}  // namespace rankfit
