#include "analysis/advice/layout_advice.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "core/text.hpp"

namespace rankfit {

void advise_on_layout(const RunData& run, std::vector<Advice>& advice) {
  constexpr std::size_t many_ranks = 16;
  constexpr std::uint32_t many_threads = 4;
  constexpr const char* remedy =
      "let 'rankfit tune' time other numbers of ranks and threads on a short input";
  std::map<std::string_view, std::size_t> hosts;
  std::size_t fullest = 0;
  for (const RankLoad& load : run.profile.loads) fullest = std::max(fullest, ++hosts[load.host]);
  const std::uint32_t threads = run.profile.busy_threads;

  const double in_mpi = run.split.communication + run.split.waiting;
  if (threads >= many_threads) {
    double idle = 0;
    for (const Advice& one : advice) idle += one.kind == "serial" || one.kind == "threads" ? one.seconds : 0;
    idle += in_mpi * (threads - 1) / threads;
    advice.push_back(
        {"tune", "more ranks with fewer threads may be faster",
         fmt::format("a rank has {} busy threads, and the mean one has nothing to do for about {}", threads,
                     duration_text(std::min(idle, run.seconds()))),
         remedy, idle});
  } else if (hosts.size() > 1 && fullest >= many_ranks && !waited_for_cpus(run.profile.loads)) {
    advice.push_back({"tune", "fewer ranks on each node, with more threads or spare cores, may be faster",
                      fmt::format("a node has {}, and the mean one communicates or waits for {}",
                                  counted(fullest, "rank"), duration_text(in_mpi)),
                      remedy, in_mpi});
  }
}

}  // namespace rankfit
