#include "report/text/overview_text.hpp"

#include <fmt/ostream.h>

#include <cmath>

#include "analysis/node_use.hpp"
#include "core/io/quantities.hpp"
#include "core/text.hpp"
#include "report/text/gpu_text.hpp"
#include "report/text/support/code_tables.hpp"
#include "report/text/support/metrics_text.hpp"
#include "report/text/support/prediction_text.hpp"

namespace rankfit {
namespace {

std::string job_text(const Report& report) {
  const RunData& run = report.run;
  if (report.is_of_a_matrix())
    return (run.efficiency ? "a trace of " : "a matrix of ") + counted(run.ranks(), "rank");
  std::set<std::string> hosts;
  for (const RankLoad& load : run.profile.loads) hosts.insert(load.host);
  return fmt::format("{}, {}",
                     !run.profile.mpi_library.empty() || run.ranks() > 1
                         ? counted(run.ranks(), "rank") + " on " + counted(hosts.size(), "host")
                         : "a process without MPI",
                     duration_text(run.seconds()));
}

void write_split(std::ostream& out, const RunData& run) {
  constexpr int longest_bar = 30;
  constexpr double least_share = 0.0005;
  const TimeSplit& split = run.split;
  for (const auto& [name, seconds] : {std::pair("computing", split.computing),
                                      {"communication", split.communication},
                                      {"waiting for other ranks", split.waiting},
                                      {"I/O", split.io},
                                      {"idle threads", split.idle}}) {
    const double share = run.share_of(seconds);
    if (share < least_share) continue;
    const long bar = std::lround(longest_bar * share);
    fmt::print(out, "  {:<24}{:>6}{}{:█<{}}\n", name, share_text(share), bar > 0 ? "  " : "", "", bar);
  }
}

std::string efficiency_text(const Efficiency& efficiency) {
  const auto factor = [](const char* name, double value) {
    return value < 0.9995 ? fmt::format(" × {} {}", name, share_text(value)) : "";
  };
  const std::string rest =
      efficiency.transfer && efficiency.serialisation
          ? fmt::format("serialisation {} × transfer {}", share_text(*efficiency.serialisation),
                        share_text(*efficiency.transfer))
          : "communication " +
                share_text(efficiency.load_balance > 0 ? efficiency.parallel / efficiency.load_balance : 0);
  return fmt::format("{} = load balance {} × {}{}", share_text(efficiency.overall()),
                     share_text(efficiency.load_balance), rest,
                     factor("not in I/O", efficiency.io) + factor("threads", efficiency.threads));
}

void write_node_use(std::ostream& out, const NodeUse& use) {
  out << labelled("memory",
                  use.host_memory_bytes == 0
                      ? fmt::format("{} on host {}, at the peak", byte_size(use.memory_bytes),
                                    printable(use.fullest_host))
                      : fmt::format("{} of the {} of host {}, at the peak", byte_size(use.memory_bytes),
                                    byte_size(use.host_memory_bytes), printable(use.fullest_host)));
  out << labelled("cores", use.host_cores == 0
                               ? fmt::format("{:.1f} of a host were busy, on average", use.busy_cores)
                               : fmt::format("{:.1f} of a host's {:.0f} were busy, on average",
                                             use.busy_cores, use.host_cores));
}

void write_placement(std::ostream& out, const Report& report) {
  constexpr double telling_gain = -0.01;
  if (report.what_ifs &&
      std::min(report.what_ifs->network_twice_as_fast, report.what_ifs->perfect_balance) <= telling_gain) {
    out << labelled(
        "what if",
        fmt::format("the run time changes by {} on a network twice as fast, and by {} with perfect balance",
                    percent(report.what_ifs->network_twice_as_fast),
                    percent(report.what_ifs->perfect_balance)));
  }
  if (!report.placement.empty()) out << labelled("placement", report.placement);
  if (!report.mapped || !report.mapped->plan.verdict.use_it) return;
  if (const std::optional<Prediction>& prediction = report.mapped->plan.prediction) {
    const std::string ceiling =
        fmt::format("; {:.0f}% if communication were free", 100 * prediction->change.ceiling);
    out << labelled("predicted",
                    likely_change_text(*prediction) + (prediction->run.has_ceiling() ? ceiling : ""));
  }
  out << labelled(report.mapped->trial_command.empty() ? "write it with" : "launch with",
                  printable(report.mapped->command));
}

}  // namespace

void write_overview(std::ostream& out, const Report& report, const std::optional<GpuSummary>& gpus) {
  const RunData& run = report.run;
  if (!run.profile.times().empty()) out << printable(report.diagnosis.sentence) << "\n\n";
  fmt::print(out, "{}: {}\n", printable(report.name()), job_text(report));
  // The times of a job that hangs say only that.
  if (!run.hang) write_split(out, run);
  if (gpus) out << labelled("GPUs", gpu_use_text(*gpus));
  if (run.efficiency && !run.hang) out << labelled("efficiency", efficiency_text(*run.efficiency));
  if (const std::optional<NodeUse> use = node_use_of(run.profile)) write_node_use(out, *use);
  write_placement(out, report);
  for (const std::string& note : report.notes) out << labelled("note", note);
}

}  // namespace rankfit
