#include <algorithm>
#include <bit>
#include <map>

#include "heuristics/exact/exact.hpp"

namespace rankfit {
namespace {

/// A bit for each rank.
using Subset = std::uint32_t;

/// For each subset of at most `capacity` ranks, the most that some part of the machine saves them, against
/// being as far apart as can be.
struct Savings {
  std::uint32_t capacity = 0;
  std::vector<ExactCost> of;
};

/// Groups with the same shape save the same.
struct Shape {
  std::vector<Savings> up_to_child;  // of the first 1, 2, ... of the children that are worth trying
  Savings whole;
};

std::uint32_t size_of(Subset ranks) { return static_cast<std::uint32_t>(std::popcount(ranks)); }

class SubsetSearch {
 public:
  SubsetSearch(const Traffic& traffic, const Machine& machine, const Search& search)
      : machine_(machine),
        search_(search),
        ranks_(traffic.ranks),
        inner_bytes_(std::size_t{1} << ranks_, 0),
        shape_of_(machine.levels().size()),
        placement_(ranks_) {
    for_each_pair(traffic, [&](const Flow& flow) {
      if (flow.from != flow.to)
        inner_bytes_[1U << flow.from.value | 1U << flow.to.value] += flow.volume.bytes;
    });
    for (std::uint32_t rank = 0; rank < ranks_; ++rank) {
      for (Subset set = 0; set < inner_bytes_.size(); ++set) {
        if ((set >> rank & 1) != 0) inner_bytes_[set] += inner_bytes_[set ^ 1U << rank];
      }
    }
  }

  std::optional<Placement> run() {
    for (std::size_t level = 0; level < machine_.levels().size(); ++level) {
      std::map<std::vector<std::size_t>, std::size_t> known;
      for (std::uint32_t group = 0; group < machine_.levels()[level].groups(); ++group) {
        const auto [entry, is_new] = known.try_emplace(signature(level, group), shapes_.size());
        if (is_new) shapes_.push_back(solve(level, group));
        if (search_.expired()) return std::nullopt;
        shape_of_[level].push_back(entry->second);
      }
    }
    place(machine_.levels().size() - 1, 0, static_cast<Subset>(inner_bytes_.size() - 1));
    return placement_;
  }

 private:
  const Savings& savings(std::size_t level, std::uint32_t group) const {
    return shapes_[shape_of_[level][group]].whole;
  }

  /// Sorted by shape, and with no more of one shape than can be of use.
  std::vector<std::uint32_t> children(std::size_t level, std::uint32_t group) const {
    const SlotRange slots = machine_.levels()[level].slots(group);
    std::map<std::size_t, std::uint32_t> counts;
    std::vector<std::uint32_t> chosen;
    for (std::uint32_t child = machine_.group_of(Slot(slots.begin), level - 1);
         child <= machine_.group_of(Slot(slots.end - 1), level - 1); ++child) {
      if (++counts[shape_of_[level - 1][child]] <= ranks_) chosen.push_back(child);
    }
    std::ranges::stable_sort(chosen, {}, [&](std::uint32_t child) { return shape_of_[level - 1][child]; });
    return chosen;
  }

  std::vector<std::size_t> signature(std::size_t level, std::uint32_t group) const {
    if (level == 0) return {std::min(ranks_, machine_.levels()[0].slots(group).size())};
    std::vector<std::size_t> shapes;
    for (const std::uint32_t child : children(level, group)) shapes.push_back(shape_of_[level - 1][child]);
    return shapes;
  }

  /// The most that the set saves when it is divided between the two, and the part that goes to the second.
  static std::pair<ExactCost, Subset> best_division(Subset set, const Savings& first, const Savings& second) {
    const std::uint32_t least = size_of(set) - std::min(size_of(set), first.capacity);
    std::pair<ExactCost, Subset> best{-(ExactCost{1} << 126), 0};
    static const std::vector<std::uint8_t> sizes = [] {
      std::vector<std::uint8_t> matrix(std::size_t{1} << max_exact_ranks);
      for (Subset each = 0; each < matrix.size(); ++each)
        matrix[each] = static_cast<std::uint8_t>(size_of(each));
      return matrix;
    }();
    for (Subset part = set;; part = (part - 1) & set) {
      if (sizes[part] >= least && sizes[part] <= second.capacity &&
          first.of[set ^ part] + second.of[part] >= best.first)
        best = {first.of[set ^ part] + second.of[part], part};
      if (part == 0) return best;
    }
  }

  Savings joined(const Savings& first, const Savings& second) const {
    Savings both{std::min(ranks_, first.capacity + second.capacity), first.of};
    for (Subset set = 0; set < both.of.size() && (set % 256 != 0 || !search_.expired()); ++set) {
      if (size_of(set) <= both.capacity) both.of[set] = best_division(set, first, second).first;
    }
    return both;
  }

  Shape solve(std::size_t level, std::uint32_t group) const {
    const std::vector<Level>& levels = machine_.levels();
    Shape shape;
    shape.whole = {std::min(ranks_, levels[level].slots(group).size()),
                   std::vector<ExactCost>(inner_bytes_.size(), 0)};
    if (level > 0) {
      std::optional<std::size_t> useless_shape;  // once one more of a shape adds nothing, no further one does
      for (const std::uint32_t child : children(level, group)) {
        const std::size_t kind = shape_of_[level - 1][child];
        if (shape.up_to_child.empty()) {
          shape.up_to_child.push_back(savings(level - 1, child));
          continue;
        }
        const Savings& before = shape.up_to_child.back();
        Savings after = kind == useless_shape ? before : joined(before, savings(level - 1, child));
        if (after.capacity == before.capacity && after.of == before.of) useless_shape = kind;
        shape.up_to_child.push_back(std::move(after));
      }
      shape.whole = shape.up_to_child.back();
    }
    const ExactCost saved =
        level + 1 < levels.size() ? ExactCost{levels[level + 1].distance} - levels[level].distance : 0;
    for (Subset set = 0; set < inner_bytes_.size(); ++set) shape.whole.of[set] += saved * inner_bytes_[set];
    return shape;
  }

  void place(std::size_t level, std::uint32_t group, Subset set) {
    if (level == 0) {
      for (Slot slot(machine_.levels()[0].first_slot[group]); set != 0; set &= set - 1, ++slot.value)
        placement_[std::countr_zero(set)] = slot;
      return;
    }
    const Shape& shape = shapes_[shape_of_[level][group]];
    const std::vector<std::uint32_t> groups = children(level, group);
    for (std::size_t i = groups.size(); i-- > 0 && set != 0;) {
      const Subset part =
          i == 0 ? set : best_division(set, shape.up_to_child[i - 1], savings(level - 1, groups[i])).second;
      place(level - 1, groups[i], part);
      set ^= part;
    }
  }

  const Machine& machine_;
  const Search& search_;
  std::uint32_t ranks_;
  std::vector<ExactCost> inner_bytes_;  // that the ranks of each subset send each other
  std::vector<Shape> shapes_;
  std::vector<std::vector<std::size_t>> shape_of_;  // each group of each level
  Placement placement_;
};

}  // namespace

std::optional<Placement> optimum_on_tree(const Traffic& traffic, const Machine& machine,
                                         const Search& search) {
  return SubsetSearch(traffic, machine, search).run();
}

}  // namespace rankfit
