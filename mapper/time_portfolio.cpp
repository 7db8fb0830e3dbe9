#include "mapper/time_portfolio.hpp"

#include <algorithm>
#include <array>

#include "core/parallel.hpp"
#include "mapper/portfolio.hpp"

namespace rankfit {

double bytes_per_message(const Machine& machine) {
  const char* part = machine.hosts().size() == 1 ? "socket" : "nic";
  return machine.parts().speeds.latency(part) * machine.parts().speeds.bandwidth(part);
}

double shared_bytes_per_message(const Machine& machine, std::uint32_t ranks) {
  return bytes_per_message(machine) * static_cast<double>(machine.hosts().size()) / ranks;
}

std::optional<Candidate> start_for_latency(const Problem& problem, const Search& search,
                                           const Candidate& baseline) {
  const double price = shared_bytes_per_message(problem.machine, problem.ranks());
  const auto weighed = [&](const Volume& volume) {
    return static_cast<double>(volume.bytes) + price * static_cast<double>(volume.messages);
  };
  double bytes = 0;
  double all = 0;
  for (const Flow& flow : problem.traffic.flows) {
    bytes += static_cast<double>(flow.volume.bytes);
    all += weighed(flow.volume);
  }
  constexpr double telling_factor = 1.25;
  if (all <= telling_factor * bytes || search.expired()) return std::nullopt;

  Traffic traffic = problem.traffic;
  const auto weigh = [&](Volume& volume) {
    volume.bytes =
        static_cast<std::uint64_t>(std::min(weighed(volume), 0.5 * static_cast<double>(max_volume)));
  };
  for (Flow& flow : traffic.flows) weigh(flow.volume);
  for (AllToAll& all_to_all : traffic.all_to_alls) weigh(all_to_all.per_pair);
  const Graph graph = graph_for(traffic, problem.machine);
  return run_tree_portfolio({traffic, graph, problem.machine}, search, baseline).front();
}

std::vector<Candidate> run_time_portfolio(const TimeProblem& task, const Search& search,
                                          const std::vector<Candidate>& starts) {
  // A small job is cheap to melt and start again; a large one needs all the work for one careful run.
  constexpr std::array heats{8.0, 1.0, 3.0, 0.3};
  const std::size_t runs = task.flows.size() > 256 ? 2 : search.by_effort(2, 8, 16);
  // Each step of it takes far longer than one for cost, and a fast search of a large job must still end soon.
  constexpr double most_fast_work = 2e7;
  const double share =
      search.effort == Effort::fast ? std::min(1.0, most_fast_work / search.work(task.problem)) : 1;
  std::vector<Candidate> results(runs);
  parallel_for(runs, [&](std::size_t i) {
    Candidate& result = results[i] = starts[i < heats.size() ? 0 : (i + i / heats.size()) % starts.size()];
    refine_for_time(task, search.piece(i, 2 * share / static_cast<double>(runs)), heats[i % heats.size()],
                    result.placement);
    result.made_by += "+time";
  });
  return results;
}

}  // namespace rankfit
