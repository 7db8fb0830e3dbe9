#pragma once

#include <optional>

#include "model/replay/balance.hpp"
#include "profiler/format/profile.hpp"

namespace rankfit {

/// The POP metrics, from 0 to 1: parallel = load balance × serialisation × transfer.
struct Efficiency {
  double parallel;
  double load_balance;
  /// Only a replay tells these two apart.
  std::optional<double> serialisation{};
  std::optional<double> transfer{};
  std::optional<StepBalance> steps{};
};

/// Nothing for a matrix, or for a single rank.
std::optional<Efficiency> efficiency_of(const Profile& profile);

}  // namespace rankfit
