#include <fmt/ostream.h>
#include <fmt/ranges.h>

#include <filesystem>
#include <ostream>

#include "cli/input.hpp"
#include "core/io/output_file.hpp"
#include "core/text.hpp"
#include "mapper/best_swap.hpp"
#include "mapper/bounds/lower_bound.hpp"
#include "model/evaluation.hpp"
#include "planner/plan.hpp"
#include "report/text/metrics_text.hpp"
#include "report/text/prediction_text.hpp"

namespace rankfit {
namespace {

/// How much better the placement could be.
struct Prospects {
  WideCount lower_bound = 0;
  SwapCheck swaps{};
  std::optional<Prediction> prediction{};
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
void write_json(std::ostream& out, std::uint32_t ranks, const Machine& machine, const Metrics& metrics,
                const Metrics& baseline, const Prospects& prospects) {
  std::vector<std::string> levels;
  for (std::size_t i = 0;
       i < machine.levels().size() && machine.distance_matrix() == nullptr && !machine.parts().host_distances;
       ++i) {
    levels.push_back(fmt::format(R"({{"name":"{}","distance":{},"bytes":{}}})", machine.levels()[i].name,
                                 machine.levels()[i].distance, metrics.bytes_by_level[i]));
  }
  fmt::print(
      out,
      R"({{"ranks":{},"slots":{},"cost":{},"default_cost":{},"bytes":{},"off_node_bytes":{},"default_off_node_bytes":{},)"
      R"("hosts_used":{},"most_ranks_on_a_host":{},"levels":[{}],"lower_bound":{},{},{}}})"
      "\n",
      ranks, machine.slots(), metrics.cost, baseline.cost, metrics.bytes, metrics.off_node_bytes,
      baseline.off_node_bytes, metrics.hosts_used, metrics.most_ranks_on_a_host, fmt::join(levels, ","),
      prospects.lower_bound, swaps_as_json(prospects.swaps), prediction_as_json(prospects.prediction));
}

void write_text(std::ostream& out, std::uint32_t ranks, const Machine& machine, const Metrics& metrics,
                const Metrics* baseline, const Prospects& prospects) {
  const auto against_default = [&](WideCount Metrics::*figure) {
    const std::string difference = baseline == nullptr ? "" : change(baseline->*figure, metrics.*figure);
    return difference.empty() ? "" : fmt::format(" (against the default: {})", difference);
  };
  fmt::print(out, "{}\n", describe_problem(ranks, machine));
  if (const std::string origins = describe_origins(machine); !origins.empty())
    fmt::print(out, "machine         {}\n", origins);
  fmt::print(out, "cost            {}{}\n", with_separators(metrics.cost), against_default(&Metrics::cost));
  fmt::print(out, "lower bound     {} ({})\n", with_separators(prospects.lower_bound),
             gap(prospects.lower_bound, metrics.cost));
  fmt::print(out, "locally optimal {}\n", swaps_as_text(prospects.swaps, metrics.cost));
  if (!machine.knows_its_hosts()) return;
  fmt::print(out, "off-node bytes  {}{}\n", byte_size(metrics.off_node_bytes),
             against_default(&Metrics::off_node_bytes));
  fmt::print(out, "hosts used      {}; most ranks on one: {}\n", metrics.hosts_used,
             metrics.most_ranks_on_a_host);
  if (prospects.prediction && !machine.parts().prefers_distance) {
    const Prediction& prediction = *prospects.prediction;
    out << labelled("communication", duration_text(prediction.after.communication()) + "  " +
                                         communication_remark(prediction, baseline != nullptr))
        << describe_prediction(prediction, baseline != nullptr);
  }
  if (machine.distance_matrix() != nullptr || machine.parts().host_distances) return;
  fmt::print(out, "bytes by the level that the two ranks share:\n");
  for (std::size_t i = 0; i < machine.levels().size(); ++i) {
    fmt::print(out, "  {:<14}{}\n", machine.levels()[i].name, byte_size(metrics.bytes_by_level[i]));
  }
}

/// A table beside a file of hosts gives their cores, if it still has the same ranks on them.
Placement read_placement(LineReader& lines, const Format& format, const MapTask& task, const Machine& reach) {
  const Machine& machine = task.machine;
  if (format.holds == Format::Holds::order) {
    const Machine filled = machine.limited_to(machine.ranks_per_host(task.baseline.placement));
    return machine.carried_from(filled, format.read(lines, filled, task.job.ranks));
  }
  Placement placement = format.read(lines, reach, task.job.ranks);
  const std::string table_file = lines.path() + std::string(table_suffix);
  if (std::error_code ignored;
      format.holds != Format::Holds::hosts || !std::filesystem::exists(table_file, ignored))
    return placement;
  const std::optional<Placement> bound = placement_in(read_bind_table(table_file), machine, task.job.ranks);
  if (bound && hosts_of(machine, *bound) == hosts_of(machine, placement)) return *bound;
  print_notes(
      {quote(table_file) + " is for another placement or machine, so the cores are the launcher's own"});
  return placement;
}

class EvaluateCommand final : public Subcommand {
  std::vector<Argument> arguments() override {
    return machine_.after(job_.after(
        input_.before({{"--placement", "FILE",
                        "In any format that 'map' writes; without it, the launcher's default", &placement_},
                       {"--format", "NAME", "Of the placement; by default its first line tells", &format_},
                       {"--json", "", "Print the figures as JSON", &json_}})));
  }

  int run() override {
    Profile profile = input_.read();
    std::optional<LineReader> lines;
    if (placement_) lines.emplace(*placement_);
    const std::span<const Format> table = formats();
    const Format* format = format_ ? &find_by_name(table, *format_, "format", {"--format"})
                           : lines ? &detect_format(*lines)
                                   : nullptr;
    const MapTask task = MapTask::of_profile(std::move(profile), input_.name(), machine_, job_, format);
    const Traffic& traffic = task.profile.traffic;
    const Metrics baseline = evaluate(traffic, task.machine, task.baseline.placement);
    const Machine reach =
        lines && format->holds == Format::Holds::cores ? task.machine.with_every_core() : task.machine;
    const Placement placement =
        lines ? read_placement(*lines, *format, task, reach) : task.baseline.placement;
    const Metrics metrics = evaluate(traffic, reach, placement);
    Prospects prospects = prospects_of(traffic, reach, placement);
    prospects.prediction = task.predict(reach, placement);
    write_output("", [&](std::ostream& out) {
      if (json_) return write_json(out, traffic.ranks, task.machine, metrics, baseline, prospects);
      write_text(out, traffic.ranks, task.machine, metrics, lines ? &baseline : nullptr, prospects);
    });
    print_notes(caveats(task.profile));
    print_notes(task.machine.parts().origins.notes);
    print_notes(task.baseline.notes);
    return 0;
  }

  InputOptions input_;
  JobOptions job_;
  MachineOptions machine_;
  std::optional<std::string> placement_;
  std::optional<std::string> format_;
  bool json_ = false;
};

}  // namespace

Subcommand& evaluate_command() {
  static EvaluateCommand command;
  return command;
}

}  // namespace rankfit
