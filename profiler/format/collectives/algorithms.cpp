#include "profiler/format/collectives/algorithms.hpp"

#include <algorithm>
#include <bit>

namespace rankfit {

void Pattern::send(std::uint32_t from, std::uint32_t to, std::uint64_t blocks, std::uint64_t messages) const {
  if (reversed_) std::swap(from, to);
  const auto member = [&](std::uint32_t number) { return members_[(number + series_.root) % size()]; };
  traffic_->add(member(from), member(to), WideCount{series_.bytes} * blocks * numerator_ / denominator_,
                WideCount{series_.calls} * messages);
}

void Pattern::send_all_to_all() const {
  traffic_->add_all_to_all({members_.begin(), members_.end()},
                           WideCount{series_.bytes} * numerator_ / denominator_, series_.calls);
}

Pattern Pattern::reversed() const {
  Pattern copy = *this;
  copy.reversed_ = !reversed_;
  return copy;
}

Pattern Pattern::scaled(std::uint64_t numerator, std::uint64_t denominator) const {
  Pattern copy = *this;
  copy.numerator_ *= numerator;
  copy.denominator_ *= denominator;
  return copy;
}

namespace algorithms {
namespace {

/// Visits (member, member + distance, distance) for each distance that is a power of two.
template <class Visit>
void for_each_shift(const Pattern& pattern, Visit visit) {
  for (std::uint32_t distance = 1; distance < pattern.size(); distance *= 2) {
    for (std::uint32_t member = 0; member < pattern.size(); ++member)
      visit(member, member + distance, distance);
  }
}

/// Butterflies need a power of two. The first members pair up, and one of each pair acts for both.
class Butterfly {
 public:
  explicit Butterfly(const Pattern& pattern, std::uint32_t actor = 1)
      : pattern_(pattern), size_(std::bit_floor(pattern.size())), actor_(actor) {}

  std::uint32_t size() const { return size_; }
  std::uint32_t pairs() const { return pattern_.size() - size_; }
  std::uint32_t member(std::uint32_t i) const { return i < pairs() ? 2 * i + actor_ : i + pairs(); }

  /// How many members the aligned run of `count` actors around i stands for.
  std::uint32_t members_around(std::uint32_t i, std::uint32_t count) const {
    const std::uint32_t first = i / count * count;
    return count + std::clamp(pairs(), first, first + count) - first;
  }

  /// Visits (actor, partner, distance), by their numbers among the actors.
  template <class Visit>
  void for_each_step(Visit visit) const {
    for (std::uint32_t distance = 1; distance < size_; distance *= 2) {
      for (std::uint32_t i = 0; i < size_; ++i) visit(i, i ^ distance, distance);
    }
  }

  /// A step over a distance sends 1 / (denominator * distance) of a block.
  void exchange_halves(std::uint64_t denominator, std::uint64_t messages) const {
    for_each_step([&](std::uint32_t from, std::uint32_t to, std::uint32_t distance) {
      pattern_.scaled(1, denominator * distance).send(member(from), member(to), 1, messages);
    });
  }

  /// The idle member of a pair hands its data in, and gets its result back.
  void fold(std::uint64_t blocks_in, std::uint64_t blocks_back) const {
    for (std::uint32_t pair = 0; pair < pairs(); ++pair) {
      pattern_.send(member(pair) ^ 1, member(pair), blocks_in);
      if (blocks_back > 0) pattern_.send(member(pair), member(pair) ^ 1, blocks_back);
    }
  }

 private:
  const Pattern& pattern_;
  std::uint32_t size_;
  std::uint32_t actor_;  // 0 for the even member of a pair, 1 for the odd
};

std::uint32_t lowest_bit(std::uint32_t number) { return number & (~number + 1); }

/// The lowest bits of a number, up to those of `count - 1`, in reverse order.
std::uint32_t mirrored(std::uint32_t number, std::uint32_t count) {
  std::uint32_t result = 0;
  for (; count > 1; count /= 2, number /= 2) result = 2 * result + number % 2;
  return result;
}

template <class ParentOf>
void down_tree(const Pattern& pattern, ParentOf parent_of) {
  for (std::uint32_t member = 1; member < pattern.size(); ++member) pattern.send(parent_of(member), member);
}

/// The last of `count` members from `first` on is the parent of the last of each half of the others.
void down_in_order(const Pattern& pattern, std::uint32_t first, std::uint32_t count) {
  const std::uint32_t lower = count / 2;
  const std::uint32_t upper = count - 1 - lower;
  if (lower > 0) pattern.send(first + count - 1, first + lower - 1), down_in_order(pattern, first, lower);
  if (upper > 0)
    pattern.send(first + count - 1, first + count - 2), down_in_order(pattern, first + lower, upper);
}

}  // namespace

void flat_tree(const Pattern& pattern) {
  down_tree(pattern, [](std::uint32_t) { return 0U; });
}

void chain(const Pattern& pattern) {
  down_tree(pattern, [](std::uint32_t member) { return member - 1; });
}

/// Numbered level by level, with all the first children of a level before all the second.
void binary_tree(const Pattern& pattern) {
  down_tree(pattern, [](std::uint32_t member) {
    const std::uint32_t parents = std::bit_floor(member + 1) / 2;
    return parents - 1 + (member + 1) % parents;
  });
}

/// Its top is the communicator's last rank, whichever the root is.
void in_order_tree(const Pattern& pattern) {
  const std::uint32_t first = pattern.size() - pattern.root();
  down_in_order(pattern, first, pattern.size());
  if (first != 1) pattern.send(0, first - 1);
}

void binomial_tree(const Pattern& pattern) {
  down_tree(pattern, [](std::uint32_t member) { return member - lowest_bit(member); });
}

void interleaved_binomial_tree(const Pattern& pattern) {
  down_tree(pattern, [](std::uint32_t member) { return member - std::bit_floor(member); });
}

void four_nomial_tree(const Pattern& pattern) {
  down_tree(pattern,
            [](std::uint32_t member) { return member & ~(3U << (std::countr_zero(member) / 2 * 2)); });
}

/// Each subtree of the root gets one half, and then members of the two swap halves.
void split_binary_bcast(const Pattern& pattern) {
  const Pattern half = pattern.scaled(1, 2);
  binary_tree(half);
  for (std::uint32_t odd = 1; odd < pattern.size(); odd += 2) {
    half.send(odd + 1, odd);
    if (odd + 1 < pattern.size()) half.send(odd, odd + 1);
  }
}

void scatter_doubling_bcast(const Pattern& pattern) {
  both<binomial_scatter, doubling_allgather>(pattern.scaled(1, pattern.size()));
}

void scatter_ring_bcast(const Pattern& pattern) {
  both<binomial_scatter, ring>(pattern.scaled(1, pattern.size()));
}

void scatter_gather_reduce(const Pattern& pattern) {
  const Butterfly butterfly(pattern, 0);
  butterfly.fold(1, 0);
  butterfly.exchange_halves(2, 1);
  for (std::uint32_t i = 1; i < butterfly.size(); ++i) {
    const std::uint32_t distance = std::bit_floor(i);
    pattern.scaled(1, 2ULL * distance).send(butterfly.member(i), butterfly.member(i - distance));
  }
}

void dissemination(const Pattern& pattern) {
  for_each_shift(pattern,
                 [&](std::uint32_t from, std::uint32_t to, std::uint32_t) { pattern.send(from, to); });
}

/// The members beyond a power of two report to the first ones.
void doubling_barrier(const Pattern& pattern) {
  const Butterfly butterfly(pattern);
  butterfly.for_each_step(
      [&](std::uint32_t from, std::uint32_t to, std::uint32_t) { pattern.send(from, to); });
  for (std::uint32_t i = 0; i < butterfly.pairs(); ++i)
    pattern.send(i, butterfly.size() + i), pattern.send(butterfly.size() + i, i);
}

void doubling_scan(const Pattern& pattern) {
  for_each_shift(pattern, [&](std::uint32_t member, std::uint32_t, std::uint32_t distance) {
    if ((member ^ distance) < pattern.size()) pattern.send(member, member ^ distance);
  });
}

void doubling_allreduce(const Pattern& pattern) {
  const Butterfly butterfly(pattern);
  butterfly.fold(1, 1);
  butterfly.for_each_step([&](std::uint32_t from, std::uint32_t to, std::uint32_t) {
    pattern.send(butterfly.member(from), butterfly.member(to));
  });
}

void ring_allreduce(const Pattern& pattern) { both<ring, ring>(pattern.scaled(1, pattern.size())); }

void halving_doubling_allreduce(const Pattern& pattern) {
  const Butterfly butterfly(pattern);
  butterfly.fold(1, 1);
  butterfly.exchange_halves(1, 2);
}

/// The two members of a pair each reduce one half before one of them goes on.
void halving_doubling_allreduce_by_halves(const Pattern& pattern) {
  const Butterfly butterfly(pattern, 0);
  for (std::uint32_t even = 0; even < 2 * butterfly.pairs(); even += 2) {
    pattern.send(even + 1, even, 1, 2);
    pattern.scaled(1, 2).send(even, even + 1, 3, 2);
  }
  butterfly.exchange_halves(1, 2);
}

void halving_reduce_scatter(const Pattern& pattern) {
  const Butterfly butterfly(pattern);
  butterfly.fold(pattern.size(), 1);
  butterfly.for_each_step([&](std::uint32_t from, std::uint32_t to, std::uint32_t distance) {
    pattern.send(butterfly.member(from), butterfly.member(to), butterfly.members_around(to, distance));
  });
}

void mirrored_halving_reduce_scatter(const Pattern& pattern) {
  Butterfly(pattern.scaled(pattern.size(), 1)).exchange_halves(2, 1);
}

void doubling_reduce_scatter(const Pattern& pattern) {
  const Butterfly butterfly(pattern);
  butterfly.for_each_step([&](std::uint32_t from, std::uint32_t to, std::uint32_t distance) {
    pattern.send(from, to, pattern.size() - distance);
  });
  for (std::uint32_t i = 0; i < butterfly.pairs(); ++i)
    pattern.send(butterfly.size() + i, i, pattern.size()), pattern.send(i, butterfly.size() + i);
}

/// Neighbours go first, which leaves each result with the actor whose number is its mirror image.
void butterfly_reduce_scatter(const Pattern& pattern) {
  const Butterfly butterfly(pattern);
  butterfly.fold(pattern.size(), 0);
  butterfly.for_each_step([&](std::uint32_t from, std::uint32_t to, std::uint32_t distance) {
    const std::uint32_t blocks =
        butterfly.members_around(mirrored(to, butterfly.size()), butterfly.size() / (2 * distance));
    pattern.send(butterfly.member(from), butterfly.member(to), blocks);
  });
  for (std::uint32_t i = 0; i < butterfly.size(); ++i) {
    const std::uint32_t owner = mirrored(i, butterfly.size());
    if (owner < butterfly.pairs()) pattern.send(butterfly.member(i), butterfly.member(owner) - 1);
    if (owner != i) pattern.send(butterfly.member(i), butterfly.member(owner));
  }
}

/// The root asks each member for its block, which comes in two parts.
void synchronised_gather(const Pattern& pattern) {
  for (std::uint32_t member = 1; member < pattern.size(); ++member)
    pattern.send(0, member, 0), pattern.send(member, 0, 1, 2);
}

/// Members swap with their two neighbours in turn: one block at first, and then two at a time.
void neighbour_allgather(const Pattern& pattern) {
  if (pattern.size() % 2 != 0) return ring(pattern);
  const std::uint64_t steps = pattern.size() / 2;
  for (std::uint32_t member = 0; member < pattern.size(); ++member) {
    pattern.send(member, member ^ 1, (steps + 1) / 2 * 2 - 1, (steps + 1) / 2);
    pattern.send(member, member % 2 == 0 ? member + pattern.size() - 1 : member + 1, steps / 2 * 2,
                 steps / 2);
  }
}

void ring(const Pattern& pattern) {
  const std::uint32_t steps = pattern.size() - 1;
  for (std::uint32_t member = 0; member < pattern.size(); ++member)
    pattern.send(member, member + 1, steps, steps);
}

void binomial_scatter(const Pattern& pattern) {
  for (std::uint32_t member = 1; member < pattern.size(); ++member) {
    pattern.send(member - lowest_bit(member), member, std::min(lowest_bit(member), pattern.size() - member));
  }
}

void bruck_allgather(const Pattern& pattern) {
  for_each_shift(pattern, [&](std::uint32_t to, std::uint32_t from, std::uint32_t distance) {
    pattern.send(from, to, std::min(distance, pattern.size() - distance));
  });
}

void doubling_allgather(const Pattern& pattern) {
  if (!std::has_single_bit(pattern.size())) return bruck_allgather(pattern);
  Butterfly(pattern).for_each_step([&](std::uint32_t from, std::uint32_t to, std::uint32_t distance) {
    pattern.send(from, to, distance);
  });
}

/// A step carries the blocks whose way has that bit.
void bruck_alltoall(const Pattern& pattern) {
  for_each_shift(pattern, [&](std::uint32_t from, std::uint32_t to, std::uint32_t distance) {
    const std::uint32_t rest = pattern.size() % (2 * distance);
    pattern.send(from, to,
                 pattern.size() / (2 * distance) * distance + (rest > distance ? rest - distance : 0));
  });
}

void direct_alltoall(const Pattern& pattern) { pattern.send_all_to_all(); }

}  // namespace algorithms
}  // namespace rankfit
