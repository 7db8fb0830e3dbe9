#include "cli/map_summary.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "cli/figures_text.hpp"
#include "cli/input.hpp"
#include "core/output_file.hpp"
#include "core/text.hpp"
#include "mapper/verdict.hpp"

namespace rankfit {
namespace {

std::string line(std::string_view label, std::string_view text) {
  return fmt::format("{:<16}{}\n", label, text);
}

std::string comparison(const MapOutcome& outcome) {
  const Figures& before = outcome.mapping.baseline_figures;
  const Figures& after = outcome.mapping.figures;
  const std::size_t width =
      std::max<std::size_t>(9, with_separators(std::max(before.cost, after.cost)).size());
  const auto row = [&](std::string_view label, std::string_view left, std::string_view right,
                       std::string_view remark) {
    return line(label, fmt::format("{0:>{3}}  {1:>{3}}{2}", left, right,
                                   remark.empty() ? "" : fmt::format("  {}", remark), width));
  };
  return row("", "default", "mapped", "") +
         row("cost", with_separators(before.cost), with_separators(after.cost),
             change(before.cost, after.cost)) +
         (outcome.machine.knows_its_hosts()
              ? row("off-node bytes", byte_size(before.off_node_bytes), byte_size(after.off_node_bytes),
                    change(before.off_node_bytes, after.off_node_bytes))
              : "") +
         row("lower bound", "", with_separators(outcome.mapping.lower_bound),
             gap(outcome.mapping.lower_bound, after.cost));
}

bool can_launch(const MapOutcome& outcome) {
  const std::string& library = outcome.profile.mpi_library;
  return outcome.format.launcher != nullptr &&
         (library.empty() || library.starts_with(outcome.format.launcher->mpi_library));
}

std::vector<std::string> notes(const MapOutcome& outcome) {
  std::vector<std::string> notes = caveats(outcome.profile);
  notes.insert(notes.end(), outcome.baseline.notes.begin(), outcome.baseline.notes.end());
  if (!std::ranges::is_sorted(outcome.machine.levels(), {}, &Level::distance)) {
    notes.emplace_back("the distances fall outwards, which drives partners apart; list the innermost first");
  }
  const Job job = job_of(outcome.profile);
  if (can_launch(outcome) && !outcome.profile.program.empty() &&
      !outcome.format.launcher->wishes(job, outcome.machine.node())) {
    notes.emplace_back(
        "the launch line is built from rank 0's command; add your own options, wrappers and further "
        "programs");
  }
  const Mapping& mapping = outcome.mapping;
  if (mapping.was_cut_short)
    notes.emplace_back("the search was cut short; more time or effort may find a cheaper placement");
  if (mapping.cost_if_obeyed < mapping.figures.cost - mapping.figures.cost / 100) {
    notes.push_back(
        fmt::format("this format fixes only each rank's host; one that fixes its core too would reach {}",
                    with_separators(mapping.cost_if_obeyed)));
  }
  const std::uint32_t most_before = outcome.mapping.baseline_figures.most_ranks_on_a_host;
  if (const std::uint32_t most = outcome.mapping.figures.most_ranks_on_a_host; most > most_before) {
    notes.push_back(fmt::format("a host gets up to {} ranks instead of {}, and needs the memory for them",
                                most, most_before));
  }
  if (outcome.format.launcher != nullptr && outcome.machine.parts().host_names_are_made_up) {
    notes.emplace_back("the host names are made up; give the real ones with --hosts or --hostfile");
  }
  return notes;
}

std::string how_to_launch(const MapOutcome& outcome) {
  if (outcome.format.launcher == nullptr)
    return "no launcher reads this format; map with --format openmpi or slurm";
  if (!can_launch(outcome)) {
    return fmt::format("none: this file is for {}, which the program does not use; map with --format slurm",
                       outcome.format.launcher->mpi_library);
  }
  const bool has_file = !is_standard_output(outcome.output);
  return printable(outcome.format.launcher->launch_line(job_of(outcome.profile), outcome.machine,
                                                        has_file ? outcome.output : "FILE"));
}

}  // namespace

std::string summarise(const MapOutcome& outcome) {
  const Profile& profile = outcome.profile;
  const std::optional<double> share = mpi_share(profile.loads);
  const auto cut_short = static_cast<std::uint32_t>(
      std::ranges::count_if(profile.snapshot_coverage, [](double coverage) { return coverage < 0.5; }));
  const Verdict verdict =
      judge(outcome.mapping.baseline_figures, outcome.mapping.figures,
            {profile.loads, profile.missing_ranks + cut_short, outcome.machine.parts().cores_per_rank});

  std::string text = describe_problem(profile.traffic.ranks, outcome.machine) + "\n" + comparison(outcome);
  text += line("placements", fmt::format("default: {}; mapped: {}", outcome.baseline.origin,
                                         printable(outcome.mapping.made_by)));
  text += line("time in MPI",
               share                   ? fmt::format("{:.1f}% of the {}, which caps any gain", 100 * *share,
                                   profile.phases_left_out.empty() ? "profiled run" : "phases read")
               : profile.loads.empty() ? "unknown: a matrix has no times"
                                       : "unknown: the phases read took no time");
  for (const std::string& note : notes(outcome)) text += line("note", note);
  text += line("verdict", (verdict.use_it ? "use it: " : "keep the default: ") + verdict.reason);
  return text + line(verdict.use_it ? "launch with" : "to try anyway", how_to_launch(outcome));
}

}  // namespace rankfit
