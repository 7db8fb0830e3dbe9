#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <type_traits>
#include <unordered_map>
#include <vector>

#include "profiler/runtime/peer_group.hpp"

namespace rankfit::runtime {

/// What one MPI call, or each start of a persistent request, adds to a ledger.
struct Effect {
  const Members* members;  // of a collective; null for a transfer between two ranks
  Operation operation;
  Channel channel;
  int rank;  // the root's in the communicator, or the peer's in the world
  std::uint64_t bytes;
};
using Plan = std::vector<Effect>;

/// Turns one thread's MPI calls into ledger entries. What it has to ask MPI it remembers, so that a
/// repeated call takes no lock and shares no cache line with another thread.
class Recorder {
 public:
  static void switch_on();
  static void switch_off();
  static bool is_on();

  /// These make all threads drop what they remember, before MPI can give a handle a new meaning.
  static void forget_handles() { ++generation_; }
  static void forget_types() { ++type_generation_; }

  /// The calling thread's; null while nothing is recorded.
  static Recorder* of_this_thread() {
    return seen_generation_ == generation_.load(std::memory_order_acquire) ? current_ : renew();
  }

  Ledger& ledger() { return *ledger_; }
  CallTimer& timer() { return timer_; }

  /// Asks nothing about the type if the count is zero: it may be invalid then.
  std::uint64_t bytes(MPI_Count count, MPI_Datatype type) {
    if (count <= 0) return 0;
    TypeSize& known = type_sizes_[hash(type, 0) % type_sizes_.size()];
    if (known.type != type || known.generation != type_generation_.load(std::memory_order_acquire))
      learn(known, type);
    return count * known.size;
  }

  /// The fast path: the same as transfer(Channel::send, group(communicator), rank, bytes).
  void send(MPI_Comm communicator, int rank, std::uint64_t bytes) {
    Route& route = routes_[hash(communicator, rank) % routes_.size()];
    if (route.communicator != communicator || route.rank != rank) learn(route, communicator, rank);
    route.totals->add(bytes);
  }

  PeerGroup& group(MPI_Comm communicator);
  PeerGroup& window_group(MPI_Win window);

  void transfer(Channel channel, PeerGroup& group, int rank, std::uint64_t bytes);
  void collective(Operation operation, PeerGroup& group, int root, std::uint64_t bytes);
  void apply(const Effect& effect);

  /// While there is a plan, `transfer` and `collective` add to it and not to the ledger.
  void divert_to(Plan* plan) { plan_ = plan; }

  /// The plans that this thread has looked up.
  struct KnownPlans {
    std::uint64_t generation = 0;
    std::unordered_map<MPI_Request, const Plan*> by_request;
  };
  KnownPlans& known_plans() { return known_plans_; }

 private:
  struct TypeSize {
    MPI_Datatype type;
    std::uint64_t generation;
    std::uint64_t size;
  };
  struct Route {
    MPI_Comm communicator;
    int rank;
    Totals* totals;
  };

  template <class Handle>
  static std::uint32_t hash(Handle handle, int rank) {
    const auto bits = static_cast<std::uint32_t>(std::hash<Handle>()(handle));
    return (bits * 0x9e3779b1U >> 20) +
           static_cast<std::uint32_t>(rank + (rank >> 7) * 5 + (rank >> 14) * 29);
  }

  [[gnu::cold]] static Recorder* renew() noexcept;
  static Recorder& adopt();
  void learn(TypeSize& entry, MPI_Datatype type);
  void learn(Route& route, MPI_Comm communicator, int rank);

  static inline std::atomic<std::uint64_t> generation_ = 0;
  static inline std::atomic<std::uint64_t> type_generation_ = 1;
  static inline thread_local std::uint64_t seen_generation_ = 0;
  static inline thread_local Recorder* current_ = nullptr;

  Ledger* ledger_ = &ledgers().add();
  CallTimer timer_;
  std::array<TypeSize, 32> type_sizes_{};
  std::array<Route, 128> routes_{};
  Totals nowhere_;  // takes what is sent to MPI_PROC_NULL or to another world
  std::unordered_map<MPI_Comm, PeerGroup*> groups_;
  std::unordered_map<MPI_Win, PeerGroup*> window_groups_;
  KnownPlans known_plans_;
  Plan* plan_ = nullptr;
  std::atomic<bool> has_thread_ = true;
};

}  // namespace rankfit::runtime
