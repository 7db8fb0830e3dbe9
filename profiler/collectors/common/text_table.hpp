#pragma once

#include <algorithm>
#include <functional>
#include <string_view>

#include "profiler/collectors/common/shared_table.hpp"

namespace rankfit::collectors {

/// Keeps one copy of each text, for any thread or signal handler. Texts are told apart by their hashes.
template <std::uint32_t capacity, std::size_t room>
class TextTable {
 public:
  /// From 1; 0 if the table is full.
  std::uint32_t number_of(std::string_view text) {
    const std::uint32_t number = entries_.find(std::hash<std::string_view>()(text), text.size());
    if (number == 0 || (*this)[number] != nullptr) return number;
    const std::size_t start = used_.fetch_add(text.size() + 1);
    if (start + text.size() >= room) return 0;
    std::ranges::copy(text, letters_.begin() + start);
    entries_[number].value.store(letters_.data() + start, std::memory_order_release);
    return number;
  }

  /// It lasts as long as the process. Null for 0, and while another thread is copying it.
  const char* operator[](std::uint32_t number) {
    return entries_[number].value.load(std::memory_order_acquire);
  }

  std::uint32_t size() const { return entries_.size(); }

 private:
  SharedTable<std::atomic<const char*>, capacity> entries_;
  std::array<char, room> letters_{};
  std::atomic<std::size_t> used_ = 0;
};

}  // namespace rankfit::collectors
