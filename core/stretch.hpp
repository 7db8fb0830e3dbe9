#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/traffic.hpp"

namespace rankfit {

/// A part of a run, with all that each rank did in it, and with every wait tied to what it waits for.
struct Stretch {
  /// A larger one waits for its receive, in all the usual MPI libraries.
  static constexpr std::uint64_t largest_eager_message = 65536;

  struct Message {
    Rank from;
    Rank to;
    double bytes;
    bool has_receive = false;  // within the stretch
  };

  /// One call, by all its members.
  struct Collective {
    /// Who has to wait for whom.
    enum class Shape : std::uint8_t { all, from_root, to_root };

    /// Whether it cannot start before this member has entered, and whether the member waits for its end.
    bool needs(Rank member) const { return shape != Shape::from_root || member == root; }
    bool holds_up(Rank member) const { return shape != (member == root ? Shape::from_root : Shape::to_root); }

    Shape shape;
    Rank root;
    std::uint32_t members;
    std::uint32_t pattern;
  };

  /// The messages of a collective.
  struct Pattern {
    Traffic traffic;
    bool is_one_round;             // a member sends them all at once
    bool can_be_combined = false;  // within a host, since members get or give the same data
  };

  /// A rank computes, and then does one thing.
  struct Step {
    enum class Kind : std::uint8_t {
      send,
      receive,
      enter,  // a collective
      await_send,
      await_receive,
      await_collective,
      unmatched,  // a wait for something outside the stretch
      other_call  // one whose dependencies are unknown
    };

    Kind kind;
    bool counts;         // it is in a chosen phase, and clear of the stretch's ends
    bool ends_call;      // so `time` says when it was done
    std::uint32_t item;  // the message or the collective
    float computing;
    float pause;  // of the last two kinds
    float time;   // as recorded, from the start of the stretch
  };

  std::uint32_t ranks() const { return static_cast<std::uint32_t>(starts.size()); }
  std::span<const Step> steps_of(std::uint32_t rank) const {
    return std::span(steps).subspan(first_step[rank], first_step[rank + 1] - first_step[rank]);
  }

  std::vector<double> starts;           // of each rank
  std::vector<std::size_t> first_step;  // of each rank, and then the end
  std::vector<Step> steps;
  std::vector<Message> messages;
  std::vector<Collective> collectives;
  std::vector<Pattern> patterns;
  bool is_whole_run = false;
};

/// Stretches that begin at even intervals, so that each stands for as much of the run as any other.
using RunSample = std::vector<Stretch>;

}  // namespace rankfit
