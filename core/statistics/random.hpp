#pragma once

#include <cstdint>
#include <utility>
#include <vector>

namespace rankfit {

/// SplitMix64. The standard distributions differ between C++ libraries, and a seed must mean one placement.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed) {}

  /// A seed for one of several independent pieces of work, whichever thread takes it.
  static std::uint64_t derive(std::uint64_t seed, std::uint64_t piece) {
    return Random(Random(seed).next() ^ piece).next();
  }

  std::uint64_t next() {
    std::uint64_t bits = state_ += 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
  }

  std::uint32_t below(std::uint32_t bound) {
    return static_cast<std::uint32_t>((next() >> 32) * bound >> 32);
  }

  /// In [0, 1).
  double fraction() { return static_cast<double>(next() >> 11) * 0x1p-53; }

  template <class T>
  void shuffle(std::vector<T>& items) {
    for (auto left = static_cast<std::uint32_t>(items.size()); left > 1; --left) {
      std::swap(items[left - 1], items[below(left)]);
    }
  }

 private:
  std::uint64_t state_;
};

}  // namespace rankfit
