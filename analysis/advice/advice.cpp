#include "analysis/advice/advice.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <map>

#include "analysis/advice/balance_advice.hpp"
#include "analysis/advice/binding_advice.hpp"
#include "analysis/advice/gpu_advice.hpp"
#include "analysis/advice/hang_advice.hpp"
#include "analysis/advice/hot_line_advice.hpp"
#include "analysis/advice/io_advice.hpp"
#include "analysis/advice/layout_advice.hpp"
#include "analysis/advice/loss_advice.hpp"
#include "analysis/advice/program_hints.hpp"
#include "analysis/advice/thread_advice.hpp"
#include "core/text.hpp"

namespace rankfit {

std::span<const AdviceKind> advice_kinds() {
  static constexpr std::array table{AdviceKind{"hang", 1, 0},           AdviceKind{"remap", 1, 0},
                                    AdviceKind{"binding", 1, 0.05},     AdviceKind{"memory", 0.5, 0.05},
                                    AdviceKind{"rebalance", 1, 0.1},    AdviceKind{"serial", 1, 0.1},
                                    AdviceKind{"threads", 1, 0.1},      AdviceKind{"lock", 1, 0.05},
                                    AdviceKind{"io", 0.7, 0.1},         AdviceKind{"python", 0.7, 0.05},
                                    AdviceKind{"latency", 0.25, 0.1},   AdviceKind{"bandwidth", 0.25, 0.1},
                                    AdviceKind{"waiting", 0.25, 0.1},   AdviceKind{"idle", 0.25, 0.15},
                                    AdviceKind{"cpus", 0.1, 0.2},       AdviceKind{"hot-line", 0.15, 0.4},
                                    AdviceKind{"tune", 0.2, 0.3},       AdviceKind{"gpu-kernel", 0.3, 0.25},
                                    AdviceKind{"gpu-idle", 0.6, 0.1},   AdviceKind{"gpu-launches", 0.8, 0.1},
                                    AdviceKind{"gpu-copies", 0.3, 0.1}, AdviceKind{"gpu-far", 0.4, 0.05}};
  return table;
}

AdviceWeights parse_weights(std::string_view text, const Where& where) {
  AdviceWeights weights;
  for (const std::string_view setting : words(text, ",;")) {
    const std::vector<std::string_view> sides = split(setting, '=');
    const std::string_view number = sides.back();
    double weight = -1;
    if (sides.size() != 2 || std::from_chars(number.begin(), number.end(), weight).ptr != number.end() ||
        !(weight >= 0 && weight <= 1e6))
      throw InputError(where, quote(setting) + " is not a weight",
                       "write KIND=NUMBER, as in remap=2,hot-line=0");
    weights[std::string(find_by_name(advice_kinds(), sides.front(), "kind of advice", where).name)] = weight;
  }
  return weights;
}

bool has_telling_times(const RunData& run) {
  constexpr double shortest_run = 0.05;  // a shorter one shows little but its start
  // The times of a job that was ended in a hang say only that it hung.
  return run.seconds() >= shortest_run && (!run.hang || run.profile.complete);
}

std::vector<Advice> findings_in(const RunData& run) {
  std::vector<Advice> advice;
  advise_on_hang(run, advice);
  if (!has_telling_times(run)) return advice;
  for (const auto find : {advise_on_binding, advise_on_memory, advise_on_io, advise_on_ranks,
                          advise_on_serial_code, advise_on_locks, advise_on_regions, advise_on_python,
                          advise_on_lines, advise_on_layout, advise_on_gpus, advise_on_losses})
    find(run, advice);
  add_program_hints(run, advice);
  return advice;
}

std::vector<Advice> by_priority(const RunData& run, std::vector<Advice> advice,
                                const AdviceWeights& weights) {
  std::erase_if(advice, [&](Advice& one) {
    const AdviceKind& kind = find_by_name(advice_kinds(), one.kind, "kind of advice", {});
    const double weight = weights.contains(one.kind) ? weights.at(one.kind) : kind.weight;
    one.seconds = std::min(one.seconds, run.seconds());
    one.share = run.share_of(one.seconds);
    one.priority = weight * one.share;
    return weight == 0 || one.share < kind.least_share;
  });
  std::ranges::stable_sort(advice, std::greater(),
                           [](const Advice& one) { return std::pair(one.kind == "hang", one.priority); });
  // A line is hot, or keeps the GPU idle, for the reason that is given already.
  std::map<std::string, std::string> first_kinds;
  std::erase_if(advice, [&](const Advice& one) {
    if (!one.place) return false;
    const auto [first, is_new] = first_kinds.emplace(one.place->name(), one.kind);
    return !is_new && (one.kind == "hot-line" || (one.kind == "gpu-idle" && first->second == "python"));
  });
  return advice;
}

}  // namespace rankfit
