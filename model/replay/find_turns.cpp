#include "model/replay/find_turns.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace rankfit {
namespace {

/// A message that nobody waits for still takes up its links.
constexpr double weight_if_hidden = 0.25;

/// One message of the replay.
struct Sighting {
  std::pair<Rank, Rank> pair;
  std::uint32_t moment;
  double seconds;
  double awaited_seconds;
};

using Sightings = std::span<const Sighting>;
/// Seconds of messages in each moment.
using Activity = std::vector<double>;

/// A moment lasts until its messages have arrived on average, so that it suits any pace.
void add_sightings(const Stretch& stretch, TimeModel::Path path, std::vector<Sighting>& sightings) {
  const std::vector<Journey> journeys = journeys_in(stretch, Routes(stretch, path));
  std::vector<std::pair<double, std::uint32_t>> by_time;
  for (std::uint32_t i = 0; i < journeys.size(); ++i) {
    if (journeys[i].awaited >= 0 && journeys[i].started >= 0) by_time.emplace_back(journeys[i].started, i);
  }
  std::ranges::sort(by_time);
  std::uint32_t moment = sightings.empty() ? 0 : sightings.back().moment;
  double weight = 0;
  double weighted_arrivals = 0;
  for (const auto& [started, i] : by_time) {
    const Stretch::Message& message = stretch.messages[i];
    const Journey& journey = journeys[i];
    const double seconds = path.seconds(message.bytes, 1);
    if ((started + seconds / 4) * weight >= weighted_arrivals) weight = weighted_arrivals = 0, ++moment;
    weight += seconds;
    weighted_arrivals += seconds * journey.arrived;
    sightings.push_back({{message.from, message.to},
                         moment,
                         seconds,
                         std::clamp(journey.arrived - journey.awaited, 0.0, seconds)});
  }
}

double sum_of(Sightings sightings, double Sighting::*part) {
  double sum = 0;
  for (const Sighting& one : sightings) sum += one.*part;
  return sum;
}

/// Sorts pairs into groups that are busy in the same moments, by spherical k-means.
class TurnClusters {
 public:
  TurnClusters(std::span<const Sightings> pairs, std::size_t moments)
      : pairs_(pairs), moments_(moments), cluster_of_(pairs.size(), 0) {
    seed();
    constexpr int rounds = 6;
    for (int round = 0; round < rounds; ++round) assign();
    while (merge_overlapping()) {
    }
  }

  std::size_t count() const { return centres_.size(); }
  std::size_t of(std::size_t pair) const { return cluster_of_[pair]; }

 private:
  static void add(Sightings pair, Activity& activity) {
    for (const Sighting& one : pair) activity[one.moment] += one.seconds;
  }

  static double norm_of(const Activity& activity) {
    return std::sqrt(std::inner_product(activity.begin(), activity.end(), activity.begin(), 0.0));
  }

  static double overlap(Sightings pair, const Activity& activity) {
    double sum = 0;
    for (const Sighting& one : pair) sum += one.seconds * activity[one.moment];
    return sum;
  }

  /// Each further cluster starts from the pair that has the most time outside the others' moments.
  void seed() {
    Activity is_free(moments_, 1);
    while (centres_.size() + 1 < most_turns) {
      const auto& first =
          *std::ranges::max_element(pairs_, {}, [&](Sightings pair) { return overlap(pair, is_free); });
      if (overlap(first, is_free) == 0 && !centres_.empty()) return;
      Activity own(moments_, 0);
      add(first, own);
      Activity& centre = centres_.emplace_back(moments_, 0);
      for (const Sightings pair : pairs_) {
        if (overlap(pair, own) > 0 && 2 * overlap(pair, is_free) >= sum_of(pair, &Sighting::seconds))
          add(pair, centre);
      }
      add(first, centre);
      for (std::size_t moment = 0; moment < moments_; ++moment) {
        if (centre[moment] > 0) is_free[moment] = 0;
      }
    }
  }

  void assign() {
    std::vector<double> norms;
    std::ranges::transform(centres_, std::back_inserter(norms), norm_of);
    std::vector<Activity> next(centres_.size(), Activity(moments_, 0));
    for (std::size_t pair = 0; pair < pairs_.size(); ++pair) {
      double best = -1;
      for (std::size_t i = 0; i < centres_.size(); ++i) {
        const double likeness = norms[i] > 0 ? overlap(pairs_[pair], centres_[i]) / norms[i] : -1;
        if (likeness > best) best = likeness, cluster_of_[pair] = i;
      }
      add(pairs_[pair], next[cluster_of_[pair]]);
    }
    centres_ = std::move(next);
  }

  /// Clusters that are often busy together compete for the links, and so are one turn.
  bool merge_overlapping() {
    constexpr double most_likeness = 0.3;
    for (std::size_t b = 1; b < centres_.size(); ++b) {
      for (std::size_t a = 0; a < b; ++a) {
        if (std::inner_product(centres_[a].begin(), centres_[a].end(), centres_[b].begin(), 0.0) <
            most_likeness * norm_of(centres_[a]) * norm_of(centres_[b]))
          continue;
        std::ranges::transform(centres_[a], centres_[b], centres_[a].begin(), std::plus());
        centres_.erase(centres_.begin() + static_cast<std::ptrdiff_t>(b));
        for (std::size_t& cluster : cluster_of_) cluster = cluster == b ? a : cluster - (cluster > b ? 1 : 0);
        return true;
      }
    }
    return false;
  }

  std::span<const Sightings> pairs_;
  std::size_t moments_;
  std::vector<std::size_t> cluster_of_;
  std::vector<Activity> centres_;
};

}  // namespace

Turns find_turns(std::span<const Stretch> sample, TimeModel::Path path) {
  std::vector<Sighting> sightings;
  for (const Stretch& stretch : sample) add_sightings(stretch, path, sightings);
  if (sightings.empty()) return {};
  const std::size_t moments = sightings.back().moment + 1;
  std::ranges::stable_sort(sightings, {}, &Sighting::pair);
  std::vector<Sightings> pairs;
  for (auto first = sightings.cbegin(); first != sightings.cend(); first += std::ssize(pairs.back()))
    pairs.emplace_back(first,
                       std::ranges::upper_bound(first, sightings.cend(), first->pair, {}, &Sighting::pair));
  const TurnClusters clusters(pairs, moments);
  Turns turns{{}, clusters.count() + 1};
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    const double seconds = sum_of(pairs[i], &Sighting::seconds);
    const double awaited = seconds > 0 ? sum_of(pairs[i], &Sighting::awaited_seconds) / seconds : 1;
    // Ranks are never quite in step, so half of a message's time counts as all of it.
    turns.pairs.push_back({pairs[i].front().pair,
                           {static_cast<Turn>(clusters.of(i) + 1),
                            static_cast<float>(std::clamp(2 * awaited, weight_if_hidden, 1.0))}});
  }
  return turns;
}

}  // namespace rankfit
