#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "profiler/format/schema.hpp"
#include "profiler/parts/gaps.hpp"
#include "profiler/runtime/counting/call_timer.hpp"
#include "profiler/runtime/counting/lock_free.hpp"
#include "profiler/runtime/counting/pending_peers.hpp"
#include "profiler/runtime/counting/phases.hpp"

namespace rankfit::runtime {

/// The wrapped functions, by number.
std::span<const char* const> call_names();

using schema::Channel;

/// The collectives that are stored for a whole communicator.
enum class Operation : std::uint8_t {
  barrier,
  bcast,
  reduce,
  allreduce,
  scan,
  exscan,
  reduce_scatter,
  reduce_scatter_block,
  gather,
  scatter,
  allgather,
  allgatherv,
  alltoall,
  alltoallv
};
inline constexpr std::array operation_names{"barrier",  "bcast",    "reduce",         "allreduce",
                                            "scan",     "exscan",   "reduce_scatter", "reduce_scatter_block",
                                            "gather",   "scatter",  "allgather",      "allgatherv",
                                            "alltoall", "alltoallv"};

/// The world ranks of a communicator, in its order.
struct Members {
  struct Run {
    int first;
    int count;
    int stride;
    auto operator<=>(const Run&) const = default;
  };

  void append(int rank);
  auto operator<=>(const Members&) const = default;

  std::vector<Run> runs;
};

/// Equal lists share one copy that lasts, so a communicator made anew in each step takes no more memory.
const Members& intern(Members members);

struct Totals {
  void add(std::uint64_t size) {
    bytes.add(size);
    count.add(1);
  }

  Counter bytes;
  Counter count;
};

/// All that one thread has counted in one phase.
class PhaseStats {
 public:
  explicit PhaseStats(const Phase& phase) : phase_(phase), calls_(call_names().size()) {
    for (std::size_t number = 0; number < calls_.size(); ++number) calls_[number].name = call_names()[number];
  }

  const Phase& phase() const { return phase_; }

  /// Messages by the bit width of their size.
  using Sizes = std::array<Counter, 65>;
  Counter& size_class(std::uint64_t bytes) { return sizes_[std::bit_width(bytes)]; }
  const Sizes& sizes() const { return sizes_; }

  CallTotals& call(std::size_t number) { return calls_[number]; }
  std::span<const CallTotals> calls() const { return calls_; }

  Totals& peer(Channel channel, int world_rank) {
    return peers_[static_cast<std::size_t>(channel)][world_rank];
  }
  const AppendOnlyMap<Totals>& peers(std::size_t channel) const { return peers_[channel]; }

  /// Calls are kept apart by root and by the power of two of their size, which choose the algorithm.
  void add_collective(const Members& members, Operation operation, int root, std::uint64_t bytes);

  /// Calls visit(members, operation, series); `root_of` reads the keys of the series.
  template <class Visit>
  void for_each_collective(Visit visit) const {
    collectives_.for_each([&](std::uint64_t address, const AppendOnlyMap<AppendOnlyMap<Totals>>& operations) {
      operations.for_each([&](std::uint64_t operation, const AppendOnlyMap<Totals>& series) {
        // NOLINTNEXTLINE(performance-no-int-to-ptr)
        visit(*reinterpret_cast<const Members*>(address), operation, series);
      });
    });
  }
  static std::uint64_t root_of(std::uint64_t series_key) { return series_key >> size_class_bits; }

 private:
  static constexpr int size_class_bits = 8;

  const Phase& phase_;
  std::vector<CallTotals> calls_;
  Sizes sizes_;
  std::array<AppendOnlyMap<Totals>, schema::channels.size()> peers_;
  AppendOnlyMap<AppendOnlyMap<AppendOnlyMap<Totals>>> collectives_;
};

/// One thread's statistics for each phase, and the call that it is in.
struct ThreadStats {
  AppendOnlyList<PhaseStats> phase_stats;
  CallTimer timer;
  PendingPeers pending_peers;
  std::atomic<int> thread = 0;  // the kernel's number
};

/// Of all threads, past and present.
AppendOnlyList<ThreadStats>& all_thread_stats();

/// Keeps a finished record, unless an equal one is kept already.
void keep_record(std::string record);
const AppendOnlyList<const std::string*>& kept_records();

using parts::Gap;
void note_gap(Gap gap) noexcept;
bool has_gap(std::size_t gap);

}  // namespace rankfit::runtime
