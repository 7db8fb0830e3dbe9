#include <fmt/ostream.h>

#include <ostream>

#include "cli/baseline.hpp"
#include "cli/figures_text.hpp"
#include "cli/input.hpp"
#include "cli/machine_options.hpp"
#include "core/output_file.hpp"
#include "mapper/evaluation.hpp"

namespace rankfit {
namespace {

/// By hand, since JSON libraries round integers beyond 64 bits.
void write_json(std::ostream& out, std::uint32_t ranks, const Machine& machine, const Figures& figures,
                const Figures& baseline) {
  std::vector<std::string> levels;
  for (std::size_t i = 0; i < machine.levels().size(); ++i) {
    levels.push_back(fmt::format(R"({{"name":"{}","distance":{},"bytes":{}}})", machine.levels()[i].name,
                                 machine.levels()[i].distance, figures.bytes_by_level[i]));
  }
  fmt::print(
      out,
      R"({{"ranks":{},"slots":{},"cost":{},"default_cost":{},"bytes":{},"off_node_bytes":{},"default_off_node_bytes":{},)"
      R"("hosts_used":{},"most_ranks_on_a_host":{},"levels":[{}]}})"
      "\n",
      ranks, machine.slots(), figures.cost, baseline.cost, figures.bytes, figures.off_node_bytes,
      baseline.off_node_bytes, figures.hosts_used, figures.most_ranks_on_a_host, fmt::join(levels, ","));
}

void write_text(std::ostream& out, std::uint32_t ranks, const Machine& machine, const Figures& figures,
                const Figures* baseline) {
  const auto against_default = [&](WideCount Figures::*figure) {
    const std::string difference = baseline == nullptr ? "" : change(baseline->*figure, figures.*figure);
    return difference.empty() ? "" : fmt::format(" (against the default: {})", difference);
  };
  fmt::print(out, "{}\n", describe_problem(ranks, machine));
  fmt::print(out, "cost            {}{}\n", with_separators(figures.cost), against_default(&Figures::cost));
  fmt::print(out, "off-node bytes  {}{}\n", byte_size(figures.off_node_bytes),
             against_default(&Figures::off_node_bytes));
  fmt::print(out, "hosts used      {}; most ranks on one: {}\n", figures.hosts_used,
             figures.most_ranks_on_a_host);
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
    Figures figures = baseline;
    if (format != nullptr) {
      const Machine reach = format->names_any_core ? machine.with_every_core() : machine;
      figures = evaluate(profile.traffic, reach, format->read(*lines, reach, job.ranks));
    }
    write_output("", [&](std::ostream& out) {
      if (json_) return write_json(out, job.ranks, machine, figures, baseline);
      write_text(out, job.ranks, machine, figures, format != nullptr ? &baseline : nullptr);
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
