#pragma once

#include <map>
#include <span>
#include <string_view>
#include <vector>

#include "core/error.hpp"
#include "core/traffic.hpp"
#include "profiler/format/collectives/algorithm_choice.hpp"

namespace rankfit {

/// World ranks first, first + stride, and so on.
struct Run {
  std::int64_t first;
  std::int64_t count;
  std::int64_t stride;
  auto operator<=>(const Run&) const = default;
};

/// The collectives of a profile. They become messages only when it is known which library ran them.
class Collectives {
 public:
  void add(const std::vector<Run>& members, const Operation& operation, std::span<const Series> series,
           const Where& where);

  void expand(const MpiLibrary& library, TrafficBuilder& traffic) &&;

 private:
  struct Communicator {
    Where where;
    std::map<const Operation*, std::vector<Series>> calls;
  };

  std::map<std::vector<Run>, Communicator> communicators_;
};

}  // namespace rankfit
