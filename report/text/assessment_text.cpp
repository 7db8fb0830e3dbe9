#include "report/text/assessment_text.hpp"

#include <fmt/format.h>
#include <fmt/ostream.h>

#include "core/io/quantities.hpp"
#include "core/parameter.hpp"
#include "report/text/machine_text.hpp"
#include "report/text/support/metrics_text.hpp"
#include "report/text/support/prediction_text.hpp"

namespace rankfit {
namespace {

std::string swaps_as_text(const SwapCheck& swaps, WideCount cost) {
  if (!swaps.is_done) return "not checked: too many ranks talk to each other";
  if (!swaps.best) return "yes: no swap of two ranks lowers the cost";
  return fmt::format("no: the best swap, of ranks {} and {}, saves {} ({:.2g}%)", swaps.best->first.value,
                     swaps.best->second.value, with_separators(swaps.best->gain),
                     100 * static_cast<double>(swaps.best->gain) / static_cast<double>(cost));
}

}  // namespace

void write_assessment_text(std::ostream& out, const JobLayout& layout, const Assessment& assessment) {
  const Machine& machine = layout.machine;
  const Metrics& metrics = assessment.metrics;
  const bool compares = !assessment.is_baseline;
  const auto against_default = [&](WideCount Metrics::*metric) {
    const std::string difference = compares ? change(assessment.baseline.*metric, metrics.*metric) : "";
    return difference.empty() ? "" : fmt::format(" (against the default: {})", difference);
  };
  out << describe_problem(layout.job.ranks, machine) << '\n';
  if (const std::string origins = describe_origins(machine); !origins.empty())
    out << labelled("machine", origins);
  if (const auto& prediction = assessment.prediction;
      prediction && machine.knows_its_hosts() && !machine.parts().prefers_distance) {
    out << (compares ? predicted_line(*prediction) : "")
        << labelled("communication", duration_text(prediction->after.communication()) + "  " +
                                         communication_remark(*prediction, compares))
        << describe_prediction(*prediction, compares);
  }
  out << labelled("cost",
                  with_separators(metrics.cost) + " in bytes × distance" + against_default(&Metrics::cost));
  if (is_telling_bound(assessment.lower_bound, metrics.cost))
    out << labelled("lower bound", fmt::format("{} ({})", with_separators(assessment.lower_bound),
                                               gap(assessment.lower_bound, metrics.cost)));
  out << labelled("locally optimal", swaps_as_text(assessment.swaps, metrics.cost));
  if (!machine.knows_its_hosts()) return;
  out << labelled("off-node bytes",
                  byte_size(metrics.off_node_bytes) + against_default(&Metrics::off_node_bytes))
      << labelled("hosts used",
                  fmt::format("{}; most ranks on one: {}", metrics.hosts_used, metrics.most_ranks_on_a_host));
  const std::span<const Level> levels = machine.levels_of_one_distance();
  if (!levels.empty()) out << "bytes by the level that the two ranks share:\n";
  for (std::size_t i = 0; i < levels.size(); ++i)
    fmt::print(out, "  {:<14}{}\n", levels[i].name, byte_size(metrics.bytes_by_level[i]));
}

}  // namespace rankfit
