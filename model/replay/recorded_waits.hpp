#pragma once

#include <span>
#include <vector>

#include "model/replay/transfers.hpp"

namespace rankfit {

/// By how much the waits' modelled ends lie after their recorded ones, and before them, as shares of the
/// ranks' time.
struct Misfit {
  double over = 0;
  double under = 0;
};

/// The waits of a stretch, as evidence of the speeds. Each transfer starts when it really did, so a late
/// partner explains its own share of a wait, and an error in one wait does not carry over to the next.
class RecordedWaits {
 public:
  /// `host_of` each rank says whose clocks may differ.
  RecordedWaits(const Stretch& stretch, const Routes& routes, std::span<const std::uint32_t> host_of);

  Misfit misfit(const Slowness& slowness) const;

 private:
  struct Start {
    float time;
    std::uint32_t transfer;  // the collectives are numbered after the messages
  };
  struct Wait {
    float begin;
    float end;
    std::uint32_t last_awaited;  // one past its own in `awaited_`
  };

  void add_rank(std::uint32_t rank, double offset, std::vector<float>& starts);

  const Stretch& stretch_;
  const Routes& routes_;
  std::vector<Start> starts_;
  std::vector<Wait> waits_;
  std::vector<std::uint32_t>
      awaited_;  // twice a transfer's number for its sending, and one more for its arrival
  double recorded_ = 0;
};

}  // namespace rankfit
