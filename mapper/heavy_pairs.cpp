#include "mapper/heavy_pairs.hpp"

#include <algorithm>
#include <bit>

namespace rankfit {
namespace {

/// Where ranks talk to most others, a rank keeps about as many partners as a large node has cores.
constexpr std::size_t dense_pairs = 1 << 21;
constexpr std::size_t partners_kept = 128;
/// Sparse traffic of this many pairs loses only a small share of its weight.
constexpr std::size_t many_pairs = 1 << 23;
constexpr double share_lost = 0.03;

/// Pairs within about 1% of each other, which stay or go together.
struct WeightClass {
  static constexpr int bits_below = 46;
  static constexpr std::size_t count = std::size_t{1} << (63 - bits_below);
  static std::size_t of(double weight) { return std::bit_cast<std::uint64_t>(weight) >> bits_below; }

  std::size_t pairs = 0;
  double weight = 0;
};

std::size_t lightest_of_dense(const std::vector<WeightClass>& classes, std::size_t ranks) {
  std::size_t kept = 0;
  for (std::size_t i = classes.size(); i-- > 0;) {
    // What most pairs have in common favours no placement.
    if (kept >= partners_kept * ranks || 2 * classes[i].pairs > ranks * ranks) return i + 1;
    kept += classes[i].pairs;
  }
  return 0;
}

std::size_t lightest_of_sparse(const std::vector<WeightClass>& classes) {
  double allowance = 0;
  for (const WeightClass& one : classes) allowance += share_lost * one.weight;
  std::size_t lightest = 0;
  for (; lightest < classes.size() && classes[lightest].weight <= allowance; ++lightest)
    allowance -= classes[lightest].weight;
  return lightest;
}

}  // namespace

std::optional<Traffic> heavy_pairs_of(const Traffic& traffic, double message_bytes) {
  const std::size_t pairs = traffic.flows.size();
  const bool is_dense = pairs > std::max(dense_pairs, 4 * partners_kept * traffic.ranks);
  if (!is_dense && pairs <= many_pairs) return std::nullopt;
  const auto weight_of = [&](const Flow& flow) {
    return flow.from == flow.to ? 0
                                : static_cast<double>(flow.volume.bytes) +
                                      message_bytes * static_cast<double>(flow.volume.messages);
  };
  std::vector<WeightClass> classes(WeightClass::count);
  for (const Flow& flow : traffic.flows) {
    WeightClass& own = classes[WeightClass::of(weight_of(flow))];
    ++own.pairs;
    own.weight += weight_of(flow);
  }
  const std::size_t lightest =
      std::max(lightest_of_sparse(classes), is_dense ? lightest_of_dense(classes, traffic.ranks) : 0);
  std::size_t kept = 0;
  for (std::size_t i = lightest; i < classes.size(); ++i) kept += classes[i].pairs;
  if (kept > pairs / 4 * 3) return std::nullopt;

  Traffic heavy{traffic.ranks, {}, traffic.all_to_alls};
  heavy.flows.reserve(kept);
  std::ranges::copy_if(traffic.flows, std::back_inserter(heavy.flows),
                       [&](const Flow& flow) { return WeightClass::of(weight_of(flow)) >= lightest; });
  return heavy;
}

}  // namespace rankfit
