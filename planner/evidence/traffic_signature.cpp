#include "planner/evidence/traffic_signature.hpp"

#include <array>
#include <cmath>
#include <optional>

#include "core/digest.hpp"
#include "core/gpu_traffic.hpp"
#include "core/statistics/random.hpp"

namespace rankfit {
namespace {

// Stored signatures depend on these four.
constexpr std::size_t dimensions = 128;
constexpr std::uint64_t dimensions_per_pair = 4;
constexpr double resolution = 10'000;
constexpr double bytes_of_a_message = 256;  // so that partners in many small messages count too

class SignatureBuilder {
 public:
  /// `pairs` pairs, which have the same key, send `each`.
  void add(std::uint64_t key, const Volume& each, double pairs) {
    const double bytes = pairs * static_cast<double>(each.bytes);
    const double messages = pairs * static_cast<double>(each.messages);
    signature_.bytes += bytes;
    signature_.messages += messages;
    if (bytes > 0 && messages > 0) log_sizes_ += bytes * std::log(bytes / messages);
    const double root = std::sqrt((bytes + bytes_of_a_message * messages) / dimensions_per_pair);
    for (std::uint64_t i = 0; i < dimensions_per_pair; ++i)
      sums_[Random::derive(key, i) % sums_.size()] += root;
  }

  TrafficSignature finish() && {
    if (signature_.bytes > 0) signature_.message_size = std::exp(log_sizes_ / signature_.bytes);
    const double scale = signature_.volume() > 0 ? resolution / std::sqrt(signature_.volume()) : 0;
    for (std::size_t i = 0; i < sums_.size(); i += 2)
      signature_.partners.push_back(static_cast<int>(std::lround((sums_[i] - sums_[i + 1]) * scale)));
    return std::move(signature_);
  }

 private:
  TrafficSignature signature_;
  /// Each dimension's positive and negative terms, apart, as a branch on the random sign would take most of
  /// the time.
  std::array<double, 2 * dimensions> sums_{};
  double log_sizes_ = 0;
};

bool has_sizes_within(const TrafficSignature& a, const TrafficSignature& b, double ratio) {
  return a.message_size <= ratio * b.message_size && b.message_size <= ratio * a.message_size;
}

/// `distance` is twice the share of the traffic that has moved to other pairs, or a quarter of the mean
/// square of the pairs' relative changes.
bool has_partners_within(const TrafficSignature& a, const TrafficSignature& b, double distance) {
  if (a.partners.size() != b.partners.size()) return false;
  double sum = 0;
  for (std::size_t i = 0; i < a.partners.size(); ++i)
    sum += std::pow((static_cast<double>(a.partners[i]) - b.partners[i]) / resolution, 2);
  return sum <= distance;
}

}  // namespace

double TrafficSignature::volume() const { return bytes + bytes_of_a_message * messages; }

TrafficSignature signature_of(const Traffic& traffic) {
  SignatureBuilder builder;
  // The placement must not show in it.
  const std::optional<Traffic> unplaced =
      follows_placement(traffic) ? std::optional(in_members_order(traffic)) : std::nullopt;
  for (const Flow& flow : unplaced ? unplaced->flows : traffic.flows) {
    if (flow.from != flow.to) builder.add(Random::derive(flow.from.value, flow.to.value), flow.volume, 1);
  }
  for (const AllToAll& all_to_all : traffic.all_to_alls) {
    Fingerprint members;
    for (const Rank rank : all_to_all.members) members.add({rank.value});
    const auto size = static_cast<double>(all_to_all.members.size());
    builder.add(members.value(), all_to_all.per_pair, size * (size - 1));
  }
  return std::move(builder).finish();
}

bool is_same_traffic(const TrafficSignature& a, const TrafficSignature& b) {
  return has_partners_within(a, b, 0.0025) && has_sizes_within(a, b, 1.03);
}

bool is_like_traffic(const TrafficSignature& a, const TrafficSignature& b) {
  return has_like_partners(a, b) && has_sizes_within(a, b, 1.5);
}

bool has_like_partners(const TrafficSignature& a, const TrafficSignature& b) {
  return has_partners_within(a, b, 0.05);
}

}  // namespace rankfit
