#include "report/json/report_json.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>

#include "analysis/gpu_groups.hpp"
#include "analysis/io_groups.hpp"
#include "analysis/lock_groups.hpp"
#include "analysis/node_use.hpp"
#include "analysis/region_groups.hpp"
#include "analysis/traffic_picture.hpp"
#include "emitters/line/shown_line.hpp"
#include "planner/identity/differences.hpp"
#include "profiler/format/input.hpp"
#include "report/json/json_output.hpp"
#include "report/json/stacks_json.hpp"
#include "report/report.hpp"
#include "report/text/machine_text.hpp"
#include "report/text/report_text.hpp"

namespace rankfit {
namespace {

using Fields = nlohmann::ordered_json;

template <class Items, class Describe>
Fields list_of(const Items& items, Describe describe) {
  Fields list = Fields::array();
  for (const auto& item : items) list.push_back(describe(item));
  return list;
}

Fields site_of(const CallTree& tree, CallTree::Node node) {
  const CodeFrame& owner = tree.frame(tree.owner(node));
  return {{"function", owner.function},
          {"location", owner.location()},
          {"path", list_of(tree.shape().path_to(node),
                           [&](CallTree::Node step) { return tree.frame(step).text(); })}};
}

Fields advice_fields(const Advice& advice) {
  Fields fields{{"kind", advice.kind},        {"finding", advice.finding}, {"evidence", advice.evidence},
                {"remedy", advice.remedy},    {"seconds", advice.seconds}, {"share", advice.share},
                {"priority", advice.priority}};
  if (advice.place && !advice.place->location().empty())
    fields["location"] = advice.place->location(), fields["function"] = advice.place->function;
  return fields;
}

Fields samples_fields(const RunData& run, const ViewRequest& request) {
  if (!run.collectors.contains("samples")) return nullptr;
  Fields fields{{"event", run.sampled_event.empty() ? "time" : run.sampled_event},
                {"count", run.sample_count},
                {"complete_share", run.complete_share()}};
  for (const View& view : views()) {
    fields[std::string(view.name)] = list_of(view.rows(run, request), [&](const ViewRow& row) {
      Fields entry{{"name", row.name},        {"share", row.share},    {"mean", row.time.mean},
                   {"least", row.time.least}, {"most", row.time.most}, {"most_rank", row.time.most_rank}};
      if (view.has_self) entry["self_share"] = row.self_share;
      if (view.is_tree) entry["depth"] = row.depth;
      if (!row.location.empty()) entry["location"] = row.location;
      return entry;
    });
  }
  return fields;
}

Fields region_fields(const CallTree& tree, const RegionGroup& region) {
  const CodeFrame& owner = tree.frame(tree.owner(region.node));
  Fields fields{{"interface", region.interface}, {"kind", region.kind},   {"location", owner.location()},
                {"function", owner.function},    {"count", region.count}, {"seconds", region.seconds},
                {"bytes", region.bytes}};
  if (region.kind == "parallel")
    fields.update({{"threads", region.threads}, {"wait", region.wait}, {"imbalance", region.imbalance}});
  return fields;
}

Fields lock_fields(const CallTree& tree, const LockGroup& group) {
  return {{"kind", group.kind},
          {"pattern", group.pattern != nullptr ? Fields(group.pattern->name) : Fields()},
          {"locks", group.locks},
          {"threads", group.threads},
          {"acquisitions", group.acquisitions},
          {"contended", group.contended},
          {"wait", group.wait},
          {"hold", group.hold},
          {"holder", site_of(tree, group.holder)},
          {"waiter", group.contended > 0 ? site_of(tree, group.waiter) : Fields()}};
}

Fields gpu_fields(const RunData& run) {
  const std::optional<GpuSummary> summary = summarise_gpus(run);
  if (!summary) return nullptr;
  const auto fields_of = [&](const GpuGroupTotals& group) {
    const CodeFrame& owner = run.tree.frame(run.tree.owner(group.node));
    Fields fields{{"name", title_of(run.tree, group)},
                  {"function", owner.function},
                  {"location", owner.location()},
                  {"count", group.count},
                  {"seconds", group.seconds}};
    if (is_copy(group.work))
      fields.update({{"bytes", group.bytes}, {"bytes_per_second", group.bytes_per_second(summary->ranks)}});
    return fields;
  };
  return {{"ranks", summary->ranks},
          {"seconds", summary->seconds},
          {"busy_seconds", summary->busy_seconds},
          {"idle_seconds", summary->idle_seconds},
          {"kernels", list_of(summary->kernels, fields_of)},
          {"lines", list_of(summary->lines, fields_of)},
          {"copies", list_of(summary->copies, fields_of)},
          {"waits", list_of(summary->waits, fields_of)},
          {"idle", list_of(summary->idle, fields_of)}};
}

/// An integer, as long as it fits one.
Fields count_field(WideCount count) {
  return count <= UINT64_MAX ? Fields(static_cast<std::uint64_t>(count)) : Fields(static_cast<double>(count));
}

Fields traffic_fields(const Report& report) {
  const Amount total = total_of(report.run.profile.traffic);
  return {
      {"bytes", count_field(static_cast<WideCount>(std::round(total.bytes)))},
      {"messages",
       report.is_of_a_matrix() ? Fields() : count_field(static_cast<WideCount>(std::round(total.messages)))},
      {"pattern", report.pattern},
      {"sizes", list_of(report.run.message_sizes(), [](const auto& size) {
         return Fields{{"least", size.first}, {"messages", size.second}};
       })}};
}

Fields both_of(WideCount before, WideCount after) {
  return {{"default", count_field(before)}, {"mapped", count_field(after)}};
}

Fields prediction_fields(const Prediction& prediction) {
  const PredictedChange& change = prediction.change;
  return {{"of", prediction.run.is_measured ? "run time" : "communication time"},
          {"change", change.is_settled ? Fields(change.expected) : Fields()},
          {"best", change.best},
          {"worst", change.worst},
          {"speedup", or_null(change.speedup())},
          {"ceiling", prediction.run.has_ceiling() ? Fields(change.ceiling) : Fields()},
          {"speeds_are_given", prediction.has_given_rates},
          {"replayed", prediction.is_replayed},
          {"communication_seconds",
           {{"default", prediction.before.communication()}, {"mapped", prediction.after.communication()}}},
          {"bottlenecks", list_of(prediction.bottlenecks, [](const Bottleneck& link) {
             return Fields{{"link", link.name}, {"default", link.bytes_before}, {"mapped", link.bytes_after}};
           })}};
}

Fields mapping_fields(const MappedRun& mapped) {
  const Machine& machine = mapped.layout.machine;
  const Metrics& before = mapped.plan.mapping.baseline_metrics;
  const Metrics& after = mapped.plan.mapping.metrics;
  Fields levels = Fields::array();
  for (std::size_t level = 0; level < machine.physical_levels().size(); ++level) {
    levels.push_back({{"name", machine.levels()[level].name}, {"off_node", level > machine.host_level()}});
    levels.back().update(both_of(before.bytes_by_level[level], after.bytes_by_level[level]));
  }
  std::vector<std::string> notes = machine.parts().origins.notes;
  std::ranges::copy(mapped.layout.baseline.notes, std::back_inserter(notes));
  const std::optional<Prediction>& prediction = mapped.plan.prediction;
  return {{"use_it", mapped.plan.verdict.use_it},
          {"reason", mapped.plan.verdict.reason},
          {"command", mapped.command},
          {"trial_command", mapped.trial_command.empty() ? Fields() : Fields(mapped.trial_command)},
          {"machine", describe_machine(machine)},
          {"origins", describe_origins(machine)},
          {"default", mapped.layout.baseline.origin},
          {"made_by", mapped.plan.mapping.made_by},
          {"notes", notes},
          {"cost", both_of(before.cost, after.cost)},
          {"off_node_bytes",
           machine.knows_its_hosts() ? both_of(before.off_node_bytes, after.off_node_bytes) : Fields()},
          {"levels", levels},
          {"prediction", prediction ? prediction_fields(*prediction) : Fields()}};
}

Fields efficiency_fields(const Efficiency& efficiency) {
  return {{"parallel", efficiency.parallel},
          {"load_balance", efficiency.load_balance},
          {"serialisation", or_null(efficiency.serialisation)},
          {"transfer", or_null(efficiency.transfer)},
          {"io", efficiency.io},
          {"threads", efficiency.threads},
          {"overall", efficiency.overall()}};
}

Fields what_if_fields(const WhatIfs& changes) {
  return {{"network_twice_as_fast", changes.network_twice_as_fast},
          {"perfect_balance", changes.perfect_balance}};
}

Fields split_fields(const TimeSplit& split) {
  return {{"compute", split.computing},
          {"mpi", split.communication},
          {"wait", split.waiting},
          {"io", split.io},
          {"idle", split.idle}};
}

Fields node_fields(const RunData& run) {
  const std::optional<NodeUse> use = node_use_of(run.profile);
  if (!use) return nullptr;
  return {{"fullest_host", use->fullest_host},
          {"memory_bytes", use->memory_bytes},
          {"host_memory_bytes", use->host_memory_bytes > 0 ? Fields(use->host_memory_bytes) : Fields()},
          {"busy_cores", use->busy_cores},
          {"host_cores", use->host_cores > 0 ? Fields(use->host_cores) : Fields()}};
}

Fields io_fields(const RunData& run) {
  constexpr std::size_t most_rows = 1000;
  const IoSummary io = summarise_io(run);
  if (io.operations.empty()) return nullptr;
  const auto totals_of = [&](const IoGroup& group) {
    return Fields{{"calls", group.calls},
                  {"read_bytes", group.read_bytes},
                  {"written_bytes", group.written_bytes},
                  {"seconds", group.seconds},
                  {"share", run.share_of(group.seconds)}};
  };
  const auto rows_of = [&](std::span<const IoGroup> groups, bool has_places) {
    return list_of(groups.first(std::min(most_rows, groups.size())), [&](const IoGroup& group) {
      Fields row{{"name", group.name}};
      if (has_places) row["location"] = run.tree.frame(run.tree.owner(group.node)).location();
      row.update(totals_of(group));
      return row;
    });
  };
  Fields fields = totals_of(io.total);
  fields.update({{"operations", rows_of(io.operations, false)},
                 {"files", rows_of(io.files, false)},
                 {"lines", rows_of(io.lines, true)}});
  return fields;
}

Fields counter_summary(const std::pair<const std::string, Counter>& entry) {
  const auto& [name, counter] = entry;
  Fields fields{{"name", name}, {"unit", counter.unit}, {"ranks", counter.by_rank.size()}};
  if (!counter.fault.empty()) fields["unavailable"] = counter.fault;
  if (counter.by_rank.empty()) return fields;
  double sum = 0;
  for (const auto& [rank, value] : counter.by_rank) sum += value;
  const auto [least, most] =
      std::ranges::minmax(counter.by_rank, {}, [](const auto& one) { return one.second; });
  fields.update({{"mean", sum / static_cast<double>(counter.by_rank.size())},
                 {"least", least.second},
                 {"most", most.second},
                 {"most_rank", most.first}});
  return fields;
}

}  // namespace

Fields report_as_json(const Report& report) {
  const RunData& run = report.run;
  return {{"diagnosis", {{"kind", report.diagnosis.kind}, {"sentence", report.diagnosis.sentence}}},
          {"input", report.input},
          {"program", run.profile.program},
          {"launch", run.profile.launch.empty() ? Fields() : Fields(shown_line(run.profile.launch))},
          {"ranks", run.ranks()},
          {"recorded_ranks", run.recorded_ranks()},
          {"seconds", run.seconds()},
          {"complete", run.profile.complete},
          {"mpi_share", mpi_share(run.profile.times()).value_or(0)},
          {"efficiency", run.efficiency ? efficiency_fields(*run.efficiency) : Fields()},
          {"what_if", report.what_ifs ? what_if_fields(*report.what_ifs) : Fields()},
          {"collectors", run.collectors},
          {"placement", report.placement.empty() ? Fields() : Fields(report.placement)},
          {"notes", report.notes},
          {"missing", gaps_in(run.profile)},
          {"advice", list_of(report.advice, advice_fields)},
          {"no_advice", report.advice.empty() ? Fields(why_no_advice(report)) : Fields()},
          {"mapping", report.mapped ? mapping_fields(*report.mapped) : Fields()},
          {"traffic", traffic_fields(report)},
          {"time", run.profile.times().empty() ? Fields() : split_fields(run.split)},
          {"nodes", node_fields(run)},
          {"io", io_fields(run)},
          {"counters", list_of(run.counters, counter_summary)},
          {"mpi_functions", list_of(run.calls_by_time(),
                                    [&](const auto& call) {
                                      return Fields{{"name", call.first},
                                                    {"calls", call.second.calls},
                                                    {"seconds", call.second.seconds},
                                                    {"share", run.share_of(call.second)}};
                                    })},
          {"samples", samples_fields(run, report.request)},
          {"gpus", gpu_fields(run)},
          {"regions", list_of(group_regions(run),
                              [&](const RegionGroup& region) { return region_fields(run.tree, region); })},
          {"locks",
           list_of(group_locks(run), [&](const LockGroup& group) { return lock_fields(run.tree, group); })},
          {"stacks", run.stacks.empty() ? Fields() : stacks_as_json(run)}};
}

}  // namespace rankfit
