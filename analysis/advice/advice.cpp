#include "analysis/advice/advice.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "analysis/advice/balance_advice.hpp"
#include "analysis/advice/binding_advice.hpp"
#include "analysis/advice/gpu_advice.hpp"
#include "analysis/advice/hang_advice.hpp"
#include "analysis/advice/hot_line_advice.hpp"
#include "analysis/advice/layout_advice.hpp"
#include "analysis/advice/thread_advice.hpp"
#include "core/text.hpp"

namespace rankfit {

std::span<const AdviceKind> advice_kinds() {
  static constexpr std::array table{AdviceKind{"hang", 1, 0},
                                    AdviceKind{"remap", 1, 0},
                                    AdviceKind{"binding", 1, 0.05},
                                    AdviceKind{"memory", 0.5, 0.05},
                                    AdviceKind{"rebalance", 1, 0.1},
                                    AdviceKind{"serial", 1, 0.1},
                                    AdviceKind{"threads", 1, 0.1},
                                    AdviceKind{"lock", 1, 0.05},
                                    AdviceKind{"hot-line", 0.15, 0.4},
                                    AdviceKind{"tune", 0.2, 0.3},
                                    AdviceKind{"gpu-kernel", 0.3, 0.25},
                                    AdviceKind{"gpu-idle", 0.6, 0.1},
                                    AdviceKind{"gpu-launches", 0.8, 0.1},
                                    AdviceKind{"gpu-copies", 0.3, 0.1},
                                    AdviceKind{"gpu-far", 0.4, 0.05}};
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

std::vector<Advice> advise(const RunData& run, std::vector<Advice> others, const AdviceWeights& weights) {
  constexpr double shortest_run = 0.05;  // a shorter one shows little but its start
  std::vector<Advice> advice = std::move(others);
  advise_on_hang(run, advice);
  // The times of a job that was ended in a hang say only that it hung.
  if (run.seconds() >= shortest_run && (!run.hang || run.profile.complete)) {
    for (const auto find :
         {advise_on_binding, advise_on_memory, advise_on_ranks, advise_on_serial_code, advise_on_locks,
          advise_on_regions, advise_on_lines, advise_on_layout, advise_on_gpus})
      find(run, advice);
  }
  std::erase_if(advice, [&](Advice& one) {
    const AdviceKind& kind = find_by_name(advice_kinds(), one.kind, "kind of advice", {});
    const double weight = weights.contains(one.kind) ? weights.at(one.kind) : kind.weight;
    one.seconds = std::min(one.seconds, run.seconds());
    one.share = run.seconds() > 0 ? one.seconds / run.seconds() : 0;
    one.priority = weight * one.share;
    return weight == 0 || one.share < kind.least_share;
  });
  std::ranges::stable_sort(advice, std::greater(),
                           [](const Advice& one) { return std::pair(one.kind == "hang", one.priority); });
  return advice;
}

}  // namespace rankfit
