#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cstdint>

namespace rankfit::collectors {

/// Values by a key of two words, for any thread or signal handler: it neither locks nor allocates. It starts
/// as zeros, so a static one takes memory only as it fills. Entries are numbered from 1, and never move.
template <class Value, std::uint32_t capacity>
class SharedTable {
 public:
  struct Entry {
    std::uint64_t first;
    std::uint64_t second;
    Value value;
  };

  /// The number of the entry, which is made if need be; 0 if the table is full.
  std::uint32_t find(std::uint64_t first, std::uint64_t second) { return search<true>(first, second); }

  /// 0 if there is no such entry.
  std::uint32_t find_existing(std::uint64_t first, std::uint64_t second) {
    return search<false>(first, second);
  }

  /// Entry 0 takes what does not fit.
  Entry& operator[](std::uint32_t number) { return entries_[number]; }

  /// The highest number so far.
  std::uint32_t size() const { return std::min(size_.load(), capacity); }

 private:
  static constexpr std::size_t slot_count = 2 * std::bit_ceil(std::size_t{capacity});

  template <bool may_make>
  std::uint32_t search(std::uint64_t first, std::uint64_t second) {
    std::uint32_t made = 0;
    const std::uint64_t hash = (first * 0x9e3779b97f4a7c15U ^ second) * 0xbf58476d1ce4e5b9U;
    for (std::size_t at = hash >> (64 - std::countr_zero(slot_count));; at = (at + 1) % slot_count) {
      std::uint32_t number = slots_[at].load(std::memory_order_acquire);
      if (number == 0) {
        if (!may_make) return 0;
        if (made == 0 && (made = make(first, second)) == 0) return 0;
        if (slots_[at].compare_exchange_strong(number, made)) return made;
      }
      // An entry that was made in vain, as another thread was quicker, stays empty.
      if (entries_[number].first == first && entries_[number].second == second) return number;
    }
  }

  std::uint32_t make(std::uint64_t first, std::uint64_t second) {
    const std::uint32_t number = size_ < capacity ? ++size_ : 0;
    if (number == 0 || number > capacity) return 0;
    entries_[number].first = first;
    entries_[number].second = second;
    return number;
  }

  std::array<Entry, capacity + 1> entries_{};
  std::array<std::atomic<std::uint32_t>, slot_count> slots_{};
  std::atomic<std::uint32_t> size_ = 0;
};

}  // namespace rankfit::collectors
