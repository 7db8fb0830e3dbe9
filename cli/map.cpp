#include <fmt/format.h>

#include "cli/input.hpp"
#include "cli/map_summary.hpp"
#include "cli/map_task.hpp"
#include "core/output_file.hpp"

namespace rankfit {
namespace {

class MapCommand final : public Subcommand {
  std::vector<Argument> arguments() override {
    std::vector<Argument> all = options_.arguments();
    all.insert(all.begin() + 1, {"-o,--output", "FILE", "Instead of standard output", &output_});
    return all;
  }

  int run() override {
    const Search search = options_.search.search();
    const Chain chain = parse_chain(options_.heuristic, {"--heuristic"});
    std::vector<std::optional<std::string>> inputs = options_.machine.files();
    inputs.insert(inputs.end(), {options_.input, chain.program});
    check_output(output_, inputs);
    const MapTask task(options_.input, options_.phases, options_.machine, options_.chosen_format());
    MapRequest request = task.request(chain, search, options_.search);
    request.wants_lower_bound = true;
    const Mapping mapping = find_mapping(request);
    write_output(output_,
                 [&](std::ostream& out) { task.format.write(out, task.machine, mapping.placement); });
    fmt::print(stderr, "{}",
               summarise({task.profile, task.machine, task.baseline, task.format, output_, mapping}));
    return 0;
  }

  MapOptions options_;
  std::string output_;
};

}  // namespace

Subcommand& map_command() {
  static MapCommand command;
  return command;
}

}  // namespace rankfit
