#include <fmt/ostream.h>

#include <ostream>

#include "cli/baseline.hpp"
#include "cli/figures_text.hpp"
#include "cli/input.hpp"
#include "cli/machine_options.hpp"
#include "core/output_file.hpp"
#include "mapper/best_swap.hpp"
#include "mapper/evaluation.hpp"
#include "mapper/lower_bound.hpp"

namespace rankfit {
namespace {

/// How much better the placement could be.
struct Prospects {
  WideCount lower_bound = 0;
  SwapCheck swaps{};
};

Prospects prospects_of(const Traffic& traffic, const Machine& machine, const Placement& placement) {
  const Graph graph = graph_for(traffic, machine);
  return {cost_lower_bound({traffic, graph, machine}, max_slots, Search().piece(0, share_for_bound)),
          find_best_swap(traffic, machine, placement)};
}

std::string swaps_as_json(const SwapCheck& swaps) {
  if (!swaps.best)
    return fmt::format(R"("locally_optimal":{},"best_swap":null)", swaps.is_done ? "true" : "null");
  return fmt::format(R"("locally_optimal":false,"best_swap":{{"ranks":[{},{}],"gain":{}}})",
                     swaps.best->first.value, swaps.best->second.value, swaps.best->gain);
}

std::string swaps_as_text(const SwapCheck& swaps, WideCount cost) {
  if (!swaps.is_done) return "not checked: too many ranks talk to each other";
  if (!swaps.best) return "yes: no swap of two ranks lowers the cost";
  return fmt::format("no: the best swap, of ranks {} and {}, saves {} ({:.2g}%)", swaps.best->first.value,
                     swaps.best->second.value, with_separators(swaps.best->gain),
                     100 * static_cast<double>(swaps.best->gain) / static_cast<double>(cost));
}

/// By hand, since JSON libraries round integers beyond 64 bits.
void write_json(std::ostream& out, std::uint32_t ranks, const Machine& machine, const Figures& figures,
                const Figures& baseline, const Prospects& prospects) {
  std::vector<std::string> levels;
  for (std::size_t i = 0; i < machine.levels().size() && machine.table() == nullptr; ++i) {
    levels.push_back(fmt::format(R"({{"name":"{}","distance":{},"bytes":{}}})", machine.levels()[i].name,
                                 machine.levels()[i].distance, figures.bytes_by_level[i]));
  }
  fmt::print(
      out,
      R"({{"ranks":{},"slots":{},"cost":{},"default_cost":{},"bytes":{},"off_node_bytes":{},"default_off_node_bytes":{},)"
      R"("hosts_used":{},"most_ranks_on_a_host":{},"levels":[{}],"lower_bound":{},{}}})"
      "\n",
      ranks, machine.slots(), figures.cost, baseline.cost, figures.bytes, figures.off_node_bytes,
      baseline.off_node_bytes, figures.hosts_used, figures.most_ranks_on_a_host, fmt::join(levels, ","),
      prospects.lower_bound, swaps_as_json(prospects.swaps));
}

void write_text(std::ostream& out, std::uint32_t ranks, const Machine& machine, const Figures& figures,
                const Figures* baseline, const Prospects& prospects) {
  const auto against_default = [&](WideCount Figures::*figure) {
    const std::string difference = baseline == nullptr ? "" : change(baseline->*figure, figures.*figure);
    return difference.empty() ? "" : fmt::format(" (against the default: {})", difference);
  };
  fmt::print(out, "{}\n", describe_problem(ranks, machine));
  fmt::print(out, "cost            {}{}\n", with_separators(figures.cost), against_default(&Figures::cost));
  fmt::print(out, "lower bound     {} ({})\n", with_separators(prospects.lower_bound),
             gap(prospects.lower_bound, figures.cost));
  fmt::print(out, "locally optimal {}\n", swaps_as_text(prospects.swaps, figures.cost));
  if (!machine.knows_its_hosts()) return;
  fmt::print(out, "off-node bytes  {}{}\n", byte_size(figures.off_node_bytes),
             against_default(&Figures::off_node_bytes));
  fmt::print(out, "hosts used      {}; most ranks on one: {}\n", figures.hosts_used,
             figures.most_ranks_on_a_host);
  if (machine.table() != nullptr) return;
  fmt::print(out, "bytes by the level that the two ranks share:\n");
  for (std::size_t i = 0; i < machine.levels().size(); ++i) {
    fmt::print(out, "  {:<14}{}\n", machine.levels()[i].name, byte_size(figures.bytes_by_level[i]));
  }
}

class EvaluateCommand final : public Subcommand {
  std::vector<Argument> arguments() override {
    return machine_.after(
        {{"input", "FILE", "A profile, or a Matrix Market matrix of bytes", &input_},
         phase_argument(phases_),
         {"--placement", "FILE", "In any format that 'map' writes; without it, the launcher's default",
          &placement_},
         {"--json", "", "Print the figures as JSON", &json_}});
  }

  int run() override {
    const Profile profile = read_input(input_, phases_);
    const Job job = job_of(profile);
    const Machine machine = machine_.machine(job);
    require_room(machine, job.ranks, input_);
    std::optional<LineReader> lines;
    const Format* format = placement_ ? &detect_format(lines.emplace(*placement_)) : nullptr;
    const Baseline usual = baseline_for(profile, machine, machine_.launcher(format, job));
    const Figures baseline = evaluate(profile.traffic, machine, usual.placement);
    const Machine reach = format != nullptr && format->names_any_core ? machine.with_every_core() : machine;
    const Placement placement = format != nullptr ? format->read(*lines, reach, job.ranks) : usual.placement;
    const Figures figures = evaluate(profile.traffic, reach, placement);
    const Prospects prospects = prospects_of(profile.traffic, reach, placement);
    write_output("", [&](std::ostream& out) {
      if (json_) return write_json(out, job.ranks, machine, figures, baseline, prospects);
      write_text(out, job.ranks, machine, figures, format != nullptr ? &baseline : nullptr, prospects);
    });
    print_notes(caveats(profile));
    print_notes(usual.notes);
    return 0;
  }

  MachineOptions machine_;
  std::string input_;
  std::optional<std::string> phases_;
  std::optional<std::string> placement_;
  bool json_ = false;
};

}  // namespace

Subcommand& evaluate_command() {
  static EvaluateCommand command;
  return command;
}

}  // namespace rankfit
