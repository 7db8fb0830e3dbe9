#include "report/text/map_summary.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/gpu_traffic.hpp"
#include "core/io/quantities.hpp"
#include "core/parameter.hpp"
#include "core/process/interrupt.hpp"
#include "core/text.hpp"
#include "emitters/line/shown_line.hpp"
#include "profiler/format/input.hpp"
#include "report/text/machine_text.hpp"
#include "report/text/support/metrics_text.hpp"
#include "report/text/support/prediction_text.hpp"

namespace rankfit {
namespace {

std::string comparison(const Machine& machine, const Mapping& mapping,
                       const std::optional<Prediction>& prediction) {
  const Metrics& before = mapping.baseline_metrics;
  const Metrics& after = mapping.metrics;
  const std::size_t width =
      std::max<std::size_t>(9, with_separators(std::max(before.cost, after.cost)).size());
  const auto row = [&](std::string_view label, std::string_view left, std::string_view right,
                       std::string_view remark) {
    return labelled(label, fmt::format("{0:>{3}}  {1:>{3}}{2}", left, right,
                                       remark.empty() ? "" : fmt::format("  {}", remark), width));
  };
  return row("", "default", "mapped", "") +
         (prediction
              ? row("communication", duration_text(prediction->before.communication()),
                    duration_text(prediction->after.communication()), communication_remark(*prediction))
              : "") +
         (machine.knows_its_hosts()
              ? row("off-node bytes", byte_size(before.off_node_bytes), byte_size(after.off_node_bytes),
                    change(before.off_node_bytes, after.off_node_bytes))
              : "") +
         row("cost", with_separators(before.cost), with_separators(after.cost),
             change(before.cost, after.cost) + " in bytes × distance" +
                 (prediction && after.cost > before.cost ? "; the search went by time, not by this" : "")) +
         (is_telling_bound(mapping.lower_bound, after.cost)
              ? row("lower bound", "", with_separators(mapping.lower_bound),
                    gap(mapping.lower_bound, after.cost))
              : "");
}

std::vector<std::string> notes_on(const JobLayout& layout, const Mapping& mapping) {
  const Machine& machine = layout.machine;
  std::vector<std::string> notes = caveats(layout.profile);
  std::ranges::copy(machine.parts().origins.notes, std::back_inserter(notes));
  std::ranges::copy(layout.baseline.notes, std::back_inserter(notes));
  if (!std::ranges::is_sorted(machine.levels(), {}, &Level::distance)) {
    notes.emplace_back("the distances fall outwards, which drives partners apart; list the innermost first");
  }
  if (!layout.keeps_slots() && can_launch(layout) && !layout.profile.program.empty() &&
      !layout.format.launcher->own_line(layout.job)) {
    notes.emplace_back(
        "the launch line is built from rank 0's command; add your own options, wrappers and further "
        "programs");
  }
  if (std::string note = note_on_variables(layout.job.launch); !note.empty() && !layout.is_for_run())
    notes.push_back(std::move(note));
  if (const Launcher* launcher = layout.format.launcher;
      launcher != nullptr && launcher->caveat != nullptr && !layout.keeps_slots()) {
    if (std::string note = launcher->caveat(layout.job); !note.empty()) notes.push_back(std::move(note));
  }
  if (interrupt_signal() != 0)
    notes.emplace_back("interrupted; this is the best placement so far");
  else if (mapping.was_cut_short)
    notes.emplace_back("the search was cut short; more time or effort may find a cheaper placement");
  if (mapping.cost_in_free_order < mapping.metrics.cost - mapping.metrics.cost / 100) {
    const std::string cost = with_separators(mapping.cost_in_free_order);
    notes.push_back(
        layout.delivery == Delivery::by_reordering
            ? fmt::format("the launcher keeps the order of a host's ranks; with {} the cost could be {}",
                          Parameter::bind, cost)
        : layout.delivery == Delivery::by_binding
            ? fmt::format("on GPU nodes the ranks of a host keep their order; with {} the cost could be {}",
                          Parameter::gpu, cost)
            : fmt::format("this format fixes only each rank's host; one that fixes its core too would reach "
                          "{}, as would {} with a real {}",
                          cost, Parameter::output, Parameter::node));
  }
  const std::uint32_t most_before = mapping.baseline_metrics.most_ranks_on_a_host;
  if (const std::uint32_t most = mapping.metrics.most_ranks_on_a_host; most > most_before) {
    notes.push_back(fmt::format("a host gets up to {} ranks instead of {}, and needs the memory for them",
                                most, most_before));
  }
  if (!mapping.fits_memory || !mapping.baseline_fits_memory) {
    notes.emplace_back(mapping.fits_memory ? "by default the peak memory of a host's ranks adds up to more "
                                             "than it has; in this placement it does not"
                                           : "the peak memory of a host's ranks adds up to more than it has, "
                                             "in this placement and in the default");
  }
  if (layout.format.launcher != nullptr && machine.parts().host_names_are_made_up) {
    notes.emplace_back(fmt::format("the host names are made up; give the real ones with {} or {}",
                                   Parameter::hosts, Parameter::hostfile));
  }
  return notes;
}

}  // namespace

std::string summarise(const JobLayout& layout, const Plan& plan, DeviceChoice devices) {
  const Mapping& mapping = plan.mapping;
  const Profile& profile = layout.profile;
  const std::optional<double> share = mpi_share(profile.times());
  const Verdict& verdict = plan.verdict;
  std::string text = describe_problem(profile.traffic.ranks, layout.machine) + "\n" +
                     (plan.prediction ? predicted_line(*plan.prediction) : "") +
                     comparison(layout.machine, mapping, plan.prediction);
  if (const std::string origins = describe_origins(layout.machine); !origins.empty())
    text += labelled("machine", origins);
  text += labelled("placements", fmt::format("default: {}; mapped: {}", layout.baseline.origin,
                                             printable(mapping.made_by)));
  text += labelled("time in MPI",
                   share                     ? fmt::format("{:.1f}% of the {}{}", 100 * *share,
                                       profile.phases_left_out.empty() ? "profiled run" : "phases read",
                                       has_untimed_part(profile.traffic) ? "" : ", which caps any gain")
                   : profile.times().empty() ? "unknown: a matrix has no times"
                                             : "unknown: the phases read took no time");
  if (plan.prediction) text += describe_prediction(*plan.prediction);
  for (const std::string& note : notes_on(layout, mapping)) text += labelled("note", note);
  for (const std::string& note : plan.notes) text += labelled("note", note);
  for (const std::string& note : device_notes(layout.machine, devices)) text += labelled("note", note);
  return text + labelled("verdict", (verdict.use_it ? "use it: " : "keep the default: ") + verdict.reason);
}

std::string how_to_launch(const Plan& plan, const PlacementFiles& files) {
  return labelled(plan.verdict.use_it ? "launch with" : "to try anyway", files.launch_line);
}

}  // namespace rankfit
