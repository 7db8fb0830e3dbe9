#pragma once

#include <atomic>
#include <cstdint>
#include <unordered_map>
#include <utility>

namespace rankfit::runtime {

/// One thread adds, without a locked instruction; any thread or signal handler may read.
class Counter {
 public:
  void add(std::uint64_t amount) { value_.store(get() + amount, std::memory_order_relaxed); }
  void reset() { value_.store(0, std::memory_order_relaxed); }
  std::uint64_t get() const { return value_.load(std::memory_order_relaxed); }

 private:
  std::atomic<std::uint64_t> value_ = 0;
};

/// A list that only grows, and lasts as long as the process, so that it can be read at any moment.
template <class T>
class AppendOnlyList {
 public:
  template <class... Arguments>
  T& add(Arguments&&... arguments) {
    auto* node = new Node{T{std::forward<Arguments>(arguments)...}, head_.load()};
    while (!head_.compare_exchange_weak(node->next, node)) {
    }
    return node->item;
  }

  /// Newest first.
  template <class Visit>
  void for_each(Visit visit) const {
    for (Node* node = head_.load(); node != nullptr; node = node->next) visit(node->item);
  }

 private:
  struct Node {
    T item;
    Node* next;
  };

  std::atomic<Node*> head_ = nullptr;
};

/// Values by key. One thread looks them up; any thread or signal handler may list them.
template <class Value>
class AppendOnlyMap {
 public:
  Value& operator[](std::uint64_t key) {
    Value*& value = index_[key];
    if (value == nullptr) value = &entries_.add(key).value;
    return *value;
  }

  template <class Visit>
  void for_each(Visit visit) const {
    entries_.for_each([&](const Entry& entry) { visit(entry.key, entry.value); });
  }

 private:
  struct Entry {
    std::uint64_t key;
    Value value{};
  };

  std::unordered_map<std::uint64_t, Value*> index_;
  AppendOnlyList<Entry> entries_;
};

}  // namespace rankfit::runtime
