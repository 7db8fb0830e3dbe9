#include "analysis/advice/loss_advice.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/advice/io_advice.hpp"
#include "analysis/traffic_picture.hpp"
#include "analysis/views.hpp"
#include "core/io/quantities.hpp"
#include "core/parameter.hpp"
#include "core/text.hpp"
#include "topology/speeds.hpp"

namespace rankfit {
namespace {

/// Whether one finding of these blank-separated kinds could save half of it.
bool is_explained(double seconds, std::span<const Advice> advice, std::string_view kinds) {
  return std::ranges::any_of(
      advice, [&](const Advice& one) { return is_among(one.kind, kinds) && one.seconds >= seconds / 2; });
}

/// Adds the MPI function that takes longest, and where it is called.
Advice at_longest_call(const RunData& run, Advice advice) {
  const auto calls = run.calls_by_time();
  const auto longest =
      std::ranges::find_if(calls, [](const auto& call) { return !schema::is_mpi_io(call.first); });
  if (longest == calls.end()) return advice;
  advice.evidence += fmt::format("; {} takes most, with {:.1f}% of the run", longest->first,
                                 100 * run.share_of(longest->second));
  const std::vector<ViewRow> lines =
      lines_where(run, [&](CallTree::Node node) { return run.tree.frame(node).function == longest->first; });
  if (lines.empty()) {
    advice.remedy += fmt::format("; {} samples shows the lines", Parameter::collect);
  } else {
    advice.place = run.tree.frame(run.tree.owner(lines.front().node));
    advice.evidence += ", mostly from " + run.tree.path_text(lines.front().node);
  }
  return advice;
}

Advice communication_advice(const RunData& run) {
  const Amount total = total_of(run.profile.traffic);
  const double per_second = 1 / (run.seconds() * run.recorded_ranks());
  const auto size = [](double bytes) { return byte_size(static_cast<WideCount>(bytes)); };
  const std::string mean = size(total.bytes / std::max(1.0, total.messages));
  if (!does_traffic_explain(run)) {
    return {"waiting", "MPI calls take long, though they move next to no data",
            fmt::format("the ranks send {} in all", size(total.bytes)),
            "look at what those calls wait for, such as making communicators or windows, or another job",
            run.split.communication};
  }
  if (is_bound_by_latency(run)) {
    return {"latency", "the ranks send many small messages",
            fmt::format("a rank sends {} a second, of {} on average",
                        with_separators(static_cast<WideCount>(total.messages * per_second)), mean),
            "give each rank more work, with fewer ranks or a larger problem; or send fewer, larger messages",
            run.split.communication};
  }
  return {
      "bandwidth", "the ranks exchange much data",
      fmt::format("a rank sends {}/s, in messages of {} on average", size(total.bytes * per_second), mean),
      "use fewer ranks or nodes, with threads if the program has them; or send less, and compute while it is "
      "under way",
      run.split.communication};
}

Advice idle_advice(const RunData& run) {
  const bool has_threads = run.profile.busy_threads > 1;
  Advice advice{
      "idle", has_threads ? "threads stand idle" : "the job sleeps, or waits outside MPI",
      fmt::format("outside MPI and I/O, the mean thread does no work for {}", duration_text(run.split.idle)),
      has_threads ? "use more ranks with fewer threads, or share out the serial parts"
                  : "look for sleeps, child processes, other threads, sockets, mapped files and swapping",
      run.split.idle};
  if (run.samples.empty()) advice.remedy += fmt::format("; {} all shows where", Parameter::collect);
  return advice;
}

}  // namespace

bool does_traffic_explain(const RunData& run) {
  constexpr double longest_latency = 0.01;
  constexpr double least_bandwidth = 1e5;
  const Amount total = total_of(run.profile.traffic);
  return total.messages * longest_latency + total.bytes / least_bandwidth >= run.split.communication;
}

bool is_bound_by_latency(const RunData& run) {
  constexpr double bytes_in_one_latency = 16'000;  // about the same in a node and on today's networks
  // A message that takes longer than any network's latency, and is not tiny, has met a slow or a shared link.
  constexpr double longest_usual_latency = 200e-6;
  constexpr double tiny_message = 1000;
  const Amount total = total_of(run.profile.traffic);
  const bool is_slow =
      run.split.communication * run.recorded_ranks() > longest_usual_latency * total.messages;
  return total.bytes <= (is_slow ? tiny_message : bytes_in_one_latency) * total.messages;
}

double seconds_without_cpu(const RunData& run) {
  double mean = 0;
  for (const RankLoad& load : run.profile.loads)
    mean += std::min(load.cpu_wait_seconds, load.wall_seconds) / run.recorded_ranks();
  return mean;
}

bool is_from_queues(const RunData& run, double seconds) {
  constexpr double most_of_it = 0.8;
  const double queued = seconds_without_cpu(run);
  return queued >= most_of_it * seconds &&
         run.share_of(queued) >= find_by_name(advice_kinds(), "cpus", "kind of advice", {}).least_share;
}

const RankLoad* rank_that_ended_early(const RunData& run) {
  if (run.profile.complete || run.profile.loads.size() < 2) return nullptr;
  const RankLoad& first = *std::ranges::min_element(run.profile.loads, {}, &RankLoad::wall_seconds);
  return run.seconds() - first.wall_seconds > run.split.waiting / 2 ? &first : nullptr;
}

void advise_on_losses(const RunData& run, std::vector<Advice>& advice) {
  const TimeSplit& split = run.split;
  const double queued = seconds_without_cpu(run);
  if (!is_explained(queued, advice, "binding")) {
    advice.push_back(
        {"cpus", "the ranks queue for CPUs",
         fmt::format("the mean rank is ready to run, and has no CPU, for {}", duration_text(queued)),
         "start no more ranks and threads than a node has cores, and look for other processes on it",
         queued});
  }
  if (!is_explained(split.idle, advice, "serial threads lock hot-line")) advice.push_back(idle_advice(run));
  if (run.ranks() < 2) return;
  if (!is_from_queues(run, split.communication))
    advice.push_back(at_longest_call(run, communication_advice(run)));
  if (is_from_queues(run, split.waiting) || rank_that_ended_early(run) != nullptr ||
      is_explained(split.waiting, advice,
                   rank_late_from_io(run) != nullptr ? "rebalance binding io" : "rebalance binding"))
    return;
  advice.push_back(at_longest_call(
      run,
      {"waiting", "now one rank and now another keeps the rest waiting",
       fmt::format("the mean rank waits for {}, though no one rank has that much more to do",
                   duration_text(split.waiting)),
       "give each rank more work, with fewer ranks or a larger problem; or let the ranks meet less often",
       split.waiting}));
}

}  // namespace rankfit
