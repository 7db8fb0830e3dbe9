#pragma once

#include <optional>

#include "model/replay/balance.hpp"
#include "profiler/format/profile.hpp"

namespace rankfit {

/// The POP metrics, from 0 to 1: parallel = load balance × serialisation × transfer.
struct Efficiency {
  double overall() const { return parallel * io * threads; }

  double parallel;
  double load_balance;
  /// Only a replay tells these two apart.
  std::optional<double> serialisation{};
  std::optional<double> transfer{};
  std::optional<StepBalance> steps{};
  /// These two follow from the split of the time: the part of the ranks' work that is not I/O, and the part
  /// of that for which their threads are not idle.
  double io = 1;
  double threads = 1;
};

/// Nothing for a matrix, or for a single rank.
std::optional<Efficiency> efficiency_of(const Profile& profile);

}  // namespace rankfit
