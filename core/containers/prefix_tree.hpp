#pragma once

#include <cstdint>
#include <vector>

namespace rankfit {

/// Sequences of keys, in which equal beginnings share their nodes. A child has a higher number than its
/// parent.
class PrefixTree {
 public:
  using Node = std::uint32_t;
  static constexpr Node root = 0;

  /// Makes it if need be.
  Node child(Node parent, std::uint64_t key) {
    // A first child is mostly made right after its parent.
    if (parent + 1 < size() && nodes_[parent + 1].key == key && nodes_[parent + 1].parent == parent)
      return parent + 1;
    const Node known = slots_[slot_of(parent, key)];
    return known != root ? known : add(parent, key);
  }

  /// With the root.
  Node size() const { return static_cast<Node>(nodes_.size()); }
  Node parent(Node node) const { return nodes_[node].parent; }
  std::uint64_t key(Node node) const { return nodes_[node].key; }
  std::uint32_t depth(Node node) const { return nodes_[node].depth; }

  Node common_ancestor(Node a, Node b) const {
    while (a != b) a > b ? a = parent(a) : b = parent(b);
    return a;
  }

  /// From the root's child down to the node.
  std::vector<Node> path_to(Node node) const {
    std::vector<Node> path(depth(node));
    for (; node != root; node = parent(node)) path[depth(node) - 1] = node;
    return path;
  }

 private:
  struct Entry {
    std::uint64_t key;
    Node parent;
    std::uint32_t depth;
  };

  std::size_t slot_of(Node parent, std::uint64_t key) const {
    const std::size_t mask = slots_.size() - 1;
    const std::uint64_t hash = (key * 0x9e3779b97f4a7c15U + parent) * 0xbf58476d1ce4e5b9U;
    std::size_t at = (hash >> 32) & mask;
    while (slots_[at] != root && (nodes_[slots_[at]].key != key || nodes_[slots_[at]].parent != parent))
      at = (at + 1) & mask;
    return at;
  }

  [[gnu::noinline]] Node add(Node parent, std::uint64_t key) {
    if (2 * nodes_.size() > slots_.size()) grow();
    const std::size_t at = slot_of(parent, key);
    nodes_.push_back({key, parent, nodes_[parent].depth + 1});
    return slots_[at] = size() - 1;
  }

  void grow() {
    slots_.assign(2 * slots_.size(), root);
    for (Node node = 1; node < size(); ++node) slots_[slot_of(parent(node), key(node))] = node;
  }

  std::vector<Entry> nodes_{Entry{}};
  std::vector<Node> slots_ = std::vector<Node>(64, root);
};

}  // namespace rankfit
