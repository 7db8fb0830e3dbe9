#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "heuristics/problem.hpp"

namespace rankfit {

struct Candidate {
  std::string made_by;
  Placement placement;
  Weight cost = 0;
};

/// Placements of one problem, and their costs.
class Pool {
 public:
  explicit Pool(const Problem& problem) : problem_(problem) {}

  std::size_t size() const { return candidates_.size(); }
  const std::vector<Candidate>& candidates() const { return candidates_; }

  void add(std::string made_by, Placement placement) {
    if (std::ranges::count(candidates_, placement, &Candidate::placement) > 0) return;
    const Weight cost = problem_.cost(placement);
    candidates_.push_back({std::move(made_by), std::move(placement), cost});
  }

  void keep_best(std::size_t count) {
    std::ranges::stable_sort(candidates_, {}, &Candidate::cost);
    const double limit = hopeless * static_cast<double>(candidates_.front().cost);
    while (size() > count || static_cast<double>(candidates_.back().cost) > limit) candidates_.pop_back();
  }

  /// Keeps the result if it costs less. Different candidates may be refined at once.
  template <class Refine>
  void refine(std::size_t index, std::string_view name, Refine refine) {
    Candidate& candidate = candidates_[index];
    Placement placement = candidate.placement;
    refine(placement);
    if (placement == candidate.placement) return;
    const Weight cost = problem_.cost(placement);
    if (cost >= candidate.cost) return;
    candidate.placement = std::move(placement);
    candidate.cost = cost;
    if (candidate.made_by.find(name) == std::string::npos) candidate.made_by.append("+").append(name);
  }

 private:
  /// A start that costs this many times the best will not catch up.
  static constexpr double hopeless = 1.2;
  const Problem& problem_;
  std::vector<Candidate> candidates_;
};

}  // namespace rankfit
