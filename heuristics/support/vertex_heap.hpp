#pragma once

#include <cstdint>
#include <vector>

#include "core/graph.hpp"

namespace rankfit {

/// A max-heap of vertices whose keys can change. Among equal keys, the one changed last comes first,
/// which keeps a search working at one spot.
class VertexHeap {
 public:
  explicit VertexHeap(std::uint32_t vertices) : position_(vertices, absent) {}

  bool empty() const { return items_.empty(); }
  bool contains(Vertex v) const { return position_[v] != absent; }
  Vertex top() const { return items_.front().vertex; }
  Weight top_key() const { return items_.front().key; }

  void push(Vertex v, Weight key) {
    items_.push_back({});
    rise(items_.size() - 1, {key, ++clock_, v});
  }

  void add_to_key(Vertex v, Weight change) {
    const Item item{items_[position_[v]].key + change, ++clock_, v};
    if (change >= 0) {
      rise(position_[v], item);
    } else {
      sink(position_[v], item);
    }
  }

  void clear() {
    for (const Item& item : items_) position_[item.vertex] = absent;
    items_.clear();
  }

  Vertex pop() {
    const Vertex v = top();
    const Item last = items_.back();
    items_.pop_back();
    if (!items_.empty()) sink(0, last);
    position_[v] = absent;
    return v;
  }

 private:
  static constexpr std::uint32_t absent = ~0U;

  struct Item {
    Weight key;
    std::uint32_t changed;
    Vertex vertex;

    bool before(const Item& other) const {
      return key != other.key ? key > other.key : changed > other.changed;
    }
  };

  void put(std::size_t at, const Item& item) {
    items_[at] = item;
    position_[item.vertex] = static_cast<std::uint32_t>(at);
  }

  void rise(std::size_t at, const Item& item) {
    for (; at > 0 && item.before(items_[(at - 1) / 2]); at = (at - 1) / 2) put(at, items_[(at - 1) / 2]);
    put(at, item);
  }

  void sink(std::size_t at, const Item& item) {
    for (std::size_t child = 2 * at + 1; child < items_.size(); at = child, child = 2 * at + 1) {
      if (child + 1 < items_.size() && items_[child + 1].before(items_[child])) ++child;
      if (!items_[child].before(item)) break;
      put(at, items_[child]);
    }
    put(at, item);
  }

  std::vector<Item> items_;
  std::vector<std::uint32_t> position_;
  std::uint32_t clock_ = 0;
};

}  // namespace rankfit
