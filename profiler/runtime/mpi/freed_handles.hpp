#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>

namespace rankfit::runtime {

/// The communicators and datatypes that were freed last. MPI lets one thread free them while another's call
/// still uses them, and a hook must not ask about them afterwards.
class FreedHandles {
 public:
  static std::uint32_t count() { return count_.load(std::memory_order_acquire); }

  static void add(std::uintptr_t handle) {
    latest_[count_++ % latest_.size()] = static_cast<std::uint32_t>(handle);
  }

  /// Compares the low half only, since the rest of a register that holds an integer handle is undefined.
  static bool includes(std::uintptr_t word, std::uint32_t since_count) {
    const std::uint32_t end = count();
    for (std::uint32_t age = std::min<std::uint32_t>(end - since_count, latest_.size()); age > 0; --age) {
      if (latest_[(end - age) % latest_.size()] == static_cast<std::uint32_t>(word)) return true;
    }
    return false;
  }

 private:
  static constinit inline std::atomic<std::uint32_t> count_ = 0;
  static constinit inline std::array<std::atomic<std::uint32_t>, 64> latest_{};
};

}  // namespace rankfit::runtime
