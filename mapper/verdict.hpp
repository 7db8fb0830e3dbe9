#pragma once

#include <optional>
#include <span>
#include <string>

#include "core/rank_load.hpp"
#include "model/evaluation.hpp"
#include "model/prediction.hpp"

namespace rankfit {

/// What is known of the job beyond its traffic. A bare matrix says nothing.
struct Evidence {
  std::span<const RankLoad> loads;
  std::uint32_t missing_ranks = 0;
  std::uint32_t cores_per_rank = 1;        // that the placement gives
  const Prediction* prediction = nullptr;  // by which to judge, in place of the cost
  bool has_untimed_part = false;           // of the traffic, which the time in MPI says nothing of
  bool was_cut_short = false;              // the search
};

struct Verdict {
  bool use_it;
  std::string reason;
  bool lacked_time = false;  // so a longer search might still find a gain
};

/// The rules are in docs/mapping.md.
Verdict judge(const Metrics& before, const Metrics& after, const Evidence& evidence);

}  // namespace rankfit
