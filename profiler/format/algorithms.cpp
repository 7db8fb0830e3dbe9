#include "profiler/format/algorithms.hpp"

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
  traffic_->add_exchange({members_.begin(), members_.end()},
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

/// Butterflies need a power of two. The first members pair up, and the odd one of each pair acts for both.
class Butterfly {
 public:
  explicit Butterfly(const Pattern& pattern) : pattern_(pattern), size_(std::bit_floor(pattern.size())) {}

  std::uint32_t size() const { return size_; }

  /// Visits (member, partner, distance).
  template <class Visit>
  void for_each_step(Visit visit) const {
    for (std::uint32_t distance = 1; distance < size_; distance *= 2) {
      for (std::uint32_t i = 0; i < size_; ++i) visit(member(i), member(i ^ distance), distance);
    }
  }

  /// The even member of a pair hands its data in, and gets its result back.
  void fold(std::uint64_t blocks_in, std::uint64_t blocks_back) const {
    for (std::uint32_t pair = 0; pair < pairs(); ++pair) {
      pattern_.send(2 * pair, 2 * pair + 1, blocks_in);
      if (blocks_back > 0) pattern_.send(2 * pair + 1, 2 * pair, blocks_back);
    }
  }

 private:
  std::uint32_t pairs() const { return pattern_.size() - size_; }
  std::uint32_t member(std::uint32_t i) const { return i < pairs() ? 2 * i + 1 : i + pairs(); }

  const Pattern& pattern_;
  std::uint32_t size_;
};

std::uint32_t lowest_bit(std::uint32_t number) { return number & (~number + 1); }

}  // namespace

void dissemination(const Pattern& pattern) {
  for_each_shift(pattern,
                 [&](std::uint32_t from, std::uint32_t to, std::uint32_t) { pattern.send(from, to); });
}

void recursive_doubling(const Pattern& pattern) {
  const Butterfly butterfly(pattern);
  butterfly.fold(1, 1);
  butterfly.for_each_step(
      [&](std::uint32_t from, std::uint32_t to, std::uint32_t) { pattern.send(from, to); });
}

void chain(const Pattern& pattern) {
  for (std::uint32_t member = 1; member < pattern.size(); ++member) pattern.send(member - 1, member);
}

void binomial_bcast(const Pattern& pattern) {
  for (std::uint32_t member = 1; member < pattern.size(); ++member)
    pattern.send(member - lowest_bit(member), member);
}

void scatter_allgather_bcast(const Pattern& pattern) {
  binomial_scatter(pattern.scaled(1, pattern.size()));
  ring(pattern.scaled(1, pattern.size()));
}

void binomial_reduce(const Pattern& pattern) { binomial_bcast(pattern.reversed()); }

void scatter_gather_reduce(const Pattern& pattern) {
  const Butterfly butterfly(pattern);
  butterfly.fold(1, 0);
  butterfly.for_each_step([&](std::uint32_t from, std::uint32_t to, std::uint32_t distance) {
    pattern.scaled(1, 2ULL * distance).send(from, to);
  });
  binomial_gather(pattern.scaled(1, pattern.size()));
}

void halving_doubling_allreduce(const Pattern& pattern) {
  const Butterfly butterfly(pattern);
  butterfly.fold(1, 1);
  butterfly.for_each_step([&](std::uint32_t from, std::uint32_t to, std::uint32_t distance) {
    pattern.scaled(1, distance).send(from, to, 1, 2);
  });
}

void halving_reduce_scatter(const Pattern& pattern) {
  const Butterfly butterfly(pattern);
  butterfly.fold(pattern.size(), 1);
  butterfly.for_each_step([&](std::uint32_t from, std::uint32_t to, std::uint32_t distance) {
    pattern.scaled(pattern.size(), butterfly.size()).send(from, to, distance);
  });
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

void binomial_gather(const Pattern& pattern) { binomial_scatter(pattern.reversed()); }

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
