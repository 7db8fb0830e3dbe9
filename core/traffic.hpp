#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "core/ids.hpp"

namespace rankfit {

/// The most bytes, or messages, that one rank may send to another.
inline constexpr std::uint64_t max_volume = std::numeric_limits<std::int64_t>::max();

struct Volume {
  std::uint64_t bytes = 0;
  std::uint64_t messages = 0;
  bool operator==(const Volume&) const = default;
};

struct Flow {
  Rank from;
  Rank to;
  Volume volume;
  bool operator==(const Flow&) const = default;
};

/// Every member sends the same to every other: an all-to-all, without its n² pairs.
struct AllToAll {
  std::vector<Rank> members;  // ascending
  Volume per_pair;
};

struct GpuTraffic;

/// Who sends how much to whom: the sum of the flows and the all-to-alls.
struct Traffic {
  std::uint32_t ranks = 0;
  std::vector<Flow> flows;  // by sender, then receiver; one for each pair, a rank and itself included
  std::vector<AllToAll> all_to_alls;
  /// The part that goes from GPU to GPU, if any is known to. `flows` has it too, for one placement.
  std::shared_ptr<const GpuTraffic> gpu{};
};

/// Visits each talking pair once, in order, with the all-to-alls written out. Holds one row at a time.
void for_each_pair(const Traffic& traffic, const std::function<void(const Flow&)>& visit);

/// How many partners a member of an all-to-all may have in a sample of its pairs, so that the samples of all
/// of them stay small together.
std::size_t most_sampled_partners(const Traffic& traffic);

/// Sums volumes that arrive in any order. Its memory follows the number of distinct pairs.
class TrafficBuilder {
 public:
  /// `source` is named in the error when a sum passes `max_volume`.
  TrafficBuilder(std::uint32_t ranks, std::string source);
  TrafficBuilder(Traffic start, std::string source);

  void add(Rank from, Rank to, WideCount bytes, WideCount messages);
  void add_all_to_all(std::vector<Rank> members, WideCount bytes_per_pair, WideCount messages_per_pair);
  Traffic finish() &&;

 private:
  void increase(Volume& volume, WideCount bytes, WideCount messages) const;
  void merge_pairs();

  Traffic traffic_;
  std::string source_;
  std::map<std::vector<Rank>, Volume> all_to_alls_;
  std::size_t merged_ = 0;  // this many flows at the front are in order and distinct
};

}  // namespace rankfit
