#include "planner/run/launch_plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>
#include <stdexcept>

#include "core/process/environment.hpp"
#include "core/text.hpp"
#include "planner/discovery/survey.hpp"

namespace rankfit {
namespace {

/// For each rank, the process as typed whose slot it takes.
std::vector<std::uint32_t> typed_ranks(const JobLayout& layout, const Placement& placement) {
  std::vector<std::uint32_t> owner(layout.machine.slots());
  for (std::uint32_t rank = 0; rank < placement.size(); ++rank)
    owner[layout.baseline.placement[rank].value] = rank;
  std::vector<std::uint32_t> typed;
  typed.reserve(placement.size());
  for (const Slot slot : placement) typed.push_back(owner[slot.value]);
  return typed;
}

std::vector<PlannedSlot> planned_slots(const JobLayout& layout, const Placement& placement) {
  std::vector<PlannedSlot> slots;
  const std::vector<std::uint32_t> typed =
      layout.keeps_slots() ? typed_ranks(layout, placement) : std::vector<std::uint32_t>();
  for (std::size_t rank = 0; rank < placement.size(); ++rank) {
    const Slot slot = placement[rank];
    slots.push_back({layout.machine.host_name(slot),
                     layout.keeps_slots() ? layout.processes[typed[rank]].cpus
                                          : format_ranges(layout.machine.cpus(
                                                slot, layout.launch_options.one_thread_per_core))});
  }
  return slots;
}

std::vector<std::uint32_t> new_ranks_for(const JobLayout& layout, const Placement& placement) {
  const std::vector<std::uint32_t> typed = typed_ranks(layout, placement);
  std::vector<std::uint32_t> ranks(typed.size());
  for (std::uint32_t rank = 0; rank < typed.size(); ++rank) {
    if (layout.kinds[rank] != layout.kinds[typed[rank]])
      throw std::logic_error("a rank would go to another program");
    ranks[typed[rank]] = rank;
  }
  return ranks;
}

/// No model of a launcher holds for all versions and sites, so its new line is tried.
void rehearse(ReorderRequest request, const JobLayout& layout) {
  PlanFiles files;
  request.file = files.local_path();
  const Reordering reordering = layout.format.launcher->reorderer.reorder(request);
  files.write({{request.file, reordering.file_text}});
  const std::vector<Process> seen = survey_processes(reordering.launch, request.job);
  const auto is_as_typed = [&](const Process& process, std::uint32_t typed) {
    return process.host == layout.processes[typed].host && process.cpus == layout.processes[typed].cpus;
  };
  if (!std::ranges::equal(seen, typed_ranks(layout, request.placement), is_as_typed))
    throw InputError({std::string(layout.format.launcher->program)},
                     fmt::format("{} would give the ranks other hosts or CPUs than they have as typed",
                                 layout.format.launcher->reorderer.name),
                     "let rankfit renumber the ranks inside MPI");
}

}  // namespace

Command bind_wrapper(const BindTable& table, const PlanFiles& files, FileTexts& texts) {
  Command words{own_path(), "bind", table.text('+')};
  if (words.back().size() > longest_inline_table)
    texts[words.back() = files.shared_path("table")] = table.text('\n');
  return words;
}

LaunchPlan plan_launch(const JobLayout& layout, const Placement& placement, const RunOptions& options,
                       const PlanFiles& files) {
  LaunchPlan plan{{options.launch, {}}};
  if (options.verifies) plan.slots = planned_slots(layout, placement);
  if (layout.delivery == Delivery::by_renumbering) {
    plan.new_ranks = new_ranks_for(layout, placement);
    return plan;
  }

  const Launcher& launcher = *layout.format.launcher;
  const std::string file = launcher.reads_file_on_nodes ? files.shared_path("placement") : files.local_path();
  const auto wrapper = [&](const BindTable& table) { return bind_wrapper(table, files, plan.files); };
  if (layout.delivery == Delivery::by_reordering) {
    StartingJob job(layout.job.launch, layout.job.library);
    job.ranks = layout.job.ranks;
    const ReorderRequest request{job,       layout.launch_options, layout.machine, layout.baseline.placement,
                                 placement, layout.cores_of_slot,  file,           wrapper};
    Reordering reordering = launcher.reorderer.reorder(request);
    plan.launch = std::move(reordering.launch);
    if (!reordering.file_text.empty()) plan.files[file] = std::move(reordering.file_text);
    if (launcher.reorderer.slots == Reorderer::Slots::rehearsed && options.plan.machine.may_reach_hosts)
      rehearse(request, layout);
    return plan;
  }

  std::ostringstream text;
  layout.format.write(text, layout.machine, placement);
  plan.files[file] = text.str();
  const LaunchRequest request{layout.job, layout.launch_options, layout.machine, placement, file,
                              wrapper,    options.plan.devices};
  plan.launch = launcher.start(request);
  if (launcher.check_start != nullptr) launcher.check_start(request);
  return plan;
}

std::string way_of(const JobLayout& layout) {
  return layout.delivery == Delivery::by_renumbering ? "by renumbering inside MPI"
         : layout.delivery == Delivery::by_reordering
             ? fmt::format("by {}", layout.format.launcher->reorderer.name)
             : "with cores of rankfit's choice";
}

}  // namespace rankfit
