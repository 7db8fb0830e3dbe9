#include <fmt/format.h>
#include <fmt/ranges.h>

#include <filesystem>
#include <map>

#include "cli/options/result_output.hpp"
#include "cli/progress.hpp"
#include "cli/subcommand.hpp"
#include "core/text.hpp"
#include "launch/watch.hpp"
#include "report/html/result_pages.hpp"
#include "report/json/history_json.hpp"
#include "report/json/json_output.hpp"
#include "report/text/history_text.hpp"

namespace rankfit {
namespace {

class HistoryCommand final : public Subcommand {
  std::vector<Argument> arguments() override {
    return joined({output_.arguments(),
                   {{"folders", "FOLDER", "Stores, or folders of profiles; by default your own store",
                     &folders_, Argument::Role::optional_list}}});
  }

  History read() const {
    std::vector<std::string> folders = folders_;
    if (const std::string own = folders.empty() ? Store::of_user().folder() : "";
        std::filesystem::exists(own))
      folders.push_back(own);
    for (const std::string& folder : folders) conclude_abandoned_runs(Store(folder), SIZE_MAX);
    Progress progress;
    return read_history(folders,
                        [&](const std::string& profile) { progress.show("mapping " + printable(profile)); });
  }

  int run() override {
    output_.check({});
    const History history = read();
    print_notes(history.notes);
    output_.write([&](std::ostream& out) { out << history_text(history); },
                  [&](std::ostream& out) { print_json(out, history_json(history)); },
                  [&](std::ostream& out) { write_history_page(out, history); });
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
