#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <type_traits>
#include <unordered_map>
#include <vector>

#include "profiler/runtime/counting/event_log.hpp"
#include "profiler/runtime/mpi/peer_group.hpp"

namespace rankfit::runtime {

/// What one MPI call, or each start of a persistent request, adds to the statistics.
struct TrafficUpdate {
  const Members* members;  // of a collective; null for a transfer between two ranks
  Operation operation;
  Channel channel;
  int rank;  // the root's in the communicator, or the peer's in the world
  std::uint64_t bytes;
};
struct Plan {
  std::vector<TrafficUpdate> traffic;
  std::vector<Event> events;
};

/// Turns one thread's MPI calls into statistics. What it has to ask MPI it remembers, so that a
/// repeated call takes no lock and shares no cache line with another thread.
class Recorder {
 public:
  static void switch_on();
  static void switch_off();
  static bool is_on();

  /// These make all threads drop what they remember, before MPI can give a handle a new meaning.
  static void forget_handles() { ++generation; }
  static void forget_types() { ++type_generation_; }

  /// What a thread needs on its way into MPI. Each is one load away, since a chain of them costs more than
  /// all the counting does.
  struct ThreadState {
    bool is_up_to_date() const { return seen_generation == generation.load(std::memory_order_acquire); }

    std::uint64_t seen_generation;
    Recorder* recorder;  // null while nothing is recorded
    CallTotals* calls;   // of the present phase
    CallTimer* timer;
    bool is_logging;  // the events of the present call
  };
  static constinit inline thread_local ThreadState this_thread{};

  /// Brings `this_thread` up to date.
  [[gnu::cold]] static void renew() noexcept;

  /// Asks nothing about the type if the count is zero: it may be invalid then.
  std::uint64_t bytes(MPI_Count count, MPI_Datatype type) {
    if (count <= 0) return 0;
    TypeSize& known = type_sizes_[hash(type, 0) % type_sizes_.size()];
    if (known.type != type || known.generation != type_generation_.load(std::memory_order_acquire))
      learn(known, type);
    return count * known.size;
  }

  /// The fast path: the same as transfer(Channel::send, group(communicator), rank, bytes(count, type)).
  /// It also numbers the message.
  void send(MPI_Comm communicator, int rank, int tag, MPI_Count count, MPI_Datatype type) {
    Route& route = routes_[hash(communicator, rank) % routes_.size()];
    if (route.communicator != communicator || route.rank != rank || route.count != count ||
        route.type != type || route.type_generation != type_generation_.load(std::memory_order_acquire))
        [[unlikely]] {
      learn(route, communicator, rank, count, type);
    }
    route.totals->add(route.bytes);
    route.size_class->add(1);
    number(EventKind::send, communicator, rank, tag, route.bytes);
  }

  /// Every message is numbered, so that the event logs of its two ends can be matched from any moment on.
  /// This is the fast path: the same as order(message(kind, communicator, rank, tag, bytes)).
  void number(EventKind kind, MPI_Comm communicator, int rank, int tag, std::uint64_t bytes) {
    const Partner& partner = partners_[hash(communicator, rank) % partners_.size()];
    if (partner.communicator != communicator || partner.rank != rank || partner.counts == nullptr ||
        tag < 0 || this_thread.is_logging) [[unlikely]] {
      return number_slowly(kind, communicator, rank, tag, bytes);
    }
    ++(*partner.counts)[static_cast<std::size_t>(kind)][lane_of(tag)];
  }
  Event message(EventKind kind, MPI_Comm communicator, int rank, int tag, std::uint64_t bytes);

  /// Gives a message or a collective its number, and logs it if the call is being logged.
  void order(Event event);

  PendingPeers& pending_peers() { return thread_stats_.pending_peers; }

  void forget_groups();
  PeerGroup& group(MPI_Comm communicator);
  PeerGroup& window_group(MPI_Win window);

  void transfer(Channel channel, PeerGroup& group, int rank, std::uint64_t bytes);
  void collective(Operation operation, PeerGroup& group, int root, std::uint64_t bytes);
  void apply(const TrafficUpdate& update);

  /// While there is a plan, `transfer`, `collective` and `order` add to it and not to the statistics.
  void divert_to(Plan* plan) { plan_ = plan; }

  /// The plans that this thread has looked up.
  struct KnownPlans {
    std::uint64_t generation = 0;
    std::unordered_map<MPI_Request, const Plan*> by_request;
    std::vector<MPI_Request> starting;  // as they were before the call
  };
  KnownPlans& known_plans() { return known_plans_; }

 private:
  struct TypeSize {
    MPI_Datatype type;
    std::uint64_t generation;
    std::uint64_t size;
  };
  /// The last send to one peer.
  struct alignas(64) Route {
    MPI_Comm communicator;
    int rank;
    MPI_Count count;
    MPI_Datatype type;
    std::uint64_t type_generation;
    std::uint64_t bytes;
    Totals* totals;
    Counter* size_class;
  };

  /// Of the sends to one peer and the receives from it, in each lane.
  using MessageCounts = std::array<std::array<std::uint16_t, schema::lanes>, 2>;
  struct Partner {
    MPI_Comm communicator;
    int rank;
    MessageCounts* counts;
  };

  static std::size_t lane_of(int tag) {
    static_assert(schema::lanes == 8);
    return static_cast<std::uint32_t>(tag) * 0x9e3779b1U >> 29;
  }

  template <class Handle>
  static std::uint32_t hash(Handle handle, int rank) {
    const auto bits = static_cast<std::uint32_t>(std::hash<Handle>()(handle));
    return (bits * 0x9e3779b1U >> 20) + (static_cast<std::uint32_t>(rank) * 0x9e3779b1U >> 25);
  }

  static Recorder& adopt();
  void open_phase_stats(const Phase& phase);
  void learn(TypeSize& entry, MPI_Datatype type);
  void learn(Route& route, MPI_Comm communicator, int rank, MPI_Count count, MPI_Datatype type);
  [[gnu::noinline]] void number_slowly(EventKind kind, MPI_Comm communicator, int rank, int tag,
                                       std::uint64_t bytes) noexcept;

  static inline std::atomic<std::uint64_t> type_generation_ = 1;

  ThreadStats& thread_stats_ = all_thread_stats().add();
  PhaseStats* phase_stats_ = nullptr;  // of the present phase

  std::array<TypeSize, 32> type_sizes_{};
  std::array<Route, 128> routes_{};
  std::array<Partner, 128> partners_{};
  std::unordered_map<int, MessageCounts> message_counts_;               // by world rank
  std::unordered_map<std::uint32_t, std::uint16_t> collective_counts_;  // by the communicator's signature
  Totals nowhere_;                                                      // takes what is sent to another world
  std::unordered_map<MPI_Comm, PeerGroup*> groups_;
  std::unordered_map<MPI_Win, PeerGroup*> window_groups_;
  KnownPlans known_plans_;
  Plan* plan_ = nullptr;
  std::atomic<bool> has_thread_ = true;
};

}  // namespace rankfit::runtime
