#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "analysis/run_data.hpp"
#include "topology/speeds.hpp"

namespace rankfit {

struct Advice {
  std::string kind;
  std::string finding;
  std::string evidence;
  std::string remedy;
  double seconds = 0;  // of the run, the most that it could save
  std::optional<CodeFrame> place{};
  double share = 0;  // the same, as a share of the run
  double priority = 0;
};

struct AdviceKind {
  std::string_view name;
  double weight;       // about how much of the possible saving is usually won
  double least_share;  // below which it is noise, or not worth the trouble
};
std::span<const AdviceKind> advice_kinds();

/// By the names of kinds; the others keep their own.
using AdviceWeights = std::map<std::string, double>;

/// "remap=2,hot-line=0".
AdviceWeights parse_weights(std::string_view text, const Where& where);

bool has_telling_times(const RunData& run);

/// All that the profile itself shows, however small.
std::vector<Advice> findings_in(const RunData& run);

/// Those that matter. A hang comes first, and then the highest priority: the share of the run that a finding
/// could save, times its weight.
std::vector<Advice> by_priority(const RunData& run, std::vector<Advice> advice, const AdviceWeights& weights);

}  // namespace rankfit
