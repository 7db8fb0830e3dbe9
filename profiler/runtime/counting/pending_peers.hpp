#pragma once

#include <array>
#include <atomic>
#include <cstdint>

namespace rankfit::runtime {

/// Whom one thread's calls are with, for the report of a hang. The thread only stores arguments here. Another
/// thread reads them while it is stuck, so a value that is just being changed does no harm.
class PendingPeers {
 public:
  using Handle = std::uintptr_t;

  /// A rank as a call names it.
  class Peer {
   public:
    void set(Handle communicator, int rank) {
      communicator_.store(communicator, std::memory_order_relaxed);
      rank_.store(rank, std::memory_order_relaxed);
    }
    Handle communicator() const { return communicator_; }
    int rank() const { return rank_; }

   private:
    std::atomic<Handle> communicator_ = 0;
    std::atomic<int> rank_ = 0;
  };

  struct Posted {
    std::atomic<Handle> request = 0;
    Peer peer;
  };
  struct Translated {
    Peer peer;
    std::atomic<int> world_rank = 0;
  };

  /// Of a call that names a rank.
  Peer named;

  /// Of a call that completes requests.
  std::atomic<const void*> requests = nullptr;
  std::atomic<int> request_count = 0;

  /// Entries replace each other, so an old request or peer may be forgotten.
  Posted& posted(Handle request) { return posted_[slot(request)]; }
  Translated& translated(Handle communicator, int rank) { return translated_[slot(communicator + rank)]; }

 private:
  static constexpr int slot_bits = 7;
  static std::size_t slot(Handle key) { return key * 0x9e3779b97f4a7c15U >> (64 - slot_bits); }

  std::array<Posted, 1 << slot_bits> posted_;
  std::array<Translated, 1 << slot_bits> translated_;
};

}  // namespace rankfit::runtime
