#pragma once

#include <map>
#include <optional>
#include <vector>

#include "core/rank_load.hpp"
#include "profiler/format/events/rank_events.hpp"

namespace rankfit {

/// Turns one rank's calls in another tool's trace into the events that the profiler would have kept. Times
/// are nanoseconds.
class TracedRank {
 public:
  /// A stretch starts at each of these times, and ends when it has `most_events`.
  struct Sampling {
    std::vector<std::int64_t> starts;
    std::size_t most_events;
  };

  /// Messages that agree in this arrive in order.
  struct Envelope {
    Rank peer;
    std::uint32_t communicator;
    std::uint32_t tag;

    auto operator<=>(const Envelope&) const = default;
  };

  /// Nothing for a blocking call.
  using Request = std::optional<std::uint64_t>;

  TracedRank(Rank rank, Sampling sampling) : load_{rank, "", ""}, sampling_(std::move(sampling)) {}

  /// The run starts at the first of these, and anew after MPI_Init.
  void see(std::int64_t time);
  void restart(std::int64_t time);
  void stop() { has_stopped_ = true; }

  void enter_call(std::int64_t time);
  void leave_call(std::int64_t time);

  void send(Envelope envelope, std::uint64_t bytes, Request request);
  void post(std::uint64_t request);  // a receive, of which a trace tells more once it is complete
  void receive(Envelope envelope, Request request);
  void complete(std::uint64_t request);

  /// A blocking one. `call` lacks its number, and `block` is what follows it if it has no operation.
  void collective(RankEvent call, std::optional<RankEvent> block);

  const RankLoad& load() const { return load_; }
  std::vector<RankEvents> take_stretches() { return std::move(stretches_); }

 private:
  bool is_listening() const { return is_recording_ && depth_ > 0 && !has_stopped_; }
  /// Returns its position in the open stretch.
  std::size_t add(RankEvent event, std::int64_t time);
  void start_or_end_stretch(std::int64_t time);

  RankLoad load_;
  Sampling sampling_;
  std::vector<RankEvents> stretches_;
  std::size_t next_start_ = 0;
  bool is_recording_ = false;
  bool has_stopped_ = false;
  std::optional<std::int64_t> begin_;
  int depth_ = 0;  // of MPI calls within each other
  std::int64_t call_start_ = 0;
  std::int64_t last_call_end_ = 0;
  std::int64_t computing_ = 0;                         // since the last event
  bool has_posted_ = false;                            // in this call
  std::vector<std::optional<std::size_t>> completed_;  // by this call; nothing for a post before the stretch
  std::map<std::uint64_t, std::size_t> pending_;
  std::map<Envelope, std::uint32_t> sent_;
  std::map<Envelope, std::uint32_t> received_;
  std::map<std::uint32_t, std::uint32_t> collectives_;
};

}  // namespace rankfit
