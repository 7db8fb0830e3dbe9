#include "measure/tune/standings.hpp"

#include <algorithm>
#include <cmath>

#include "core/statistics/student.hpp"

namespace rankfit {
namespace {

/// A smaller difference is not worth a change to the job script unless it is proven, nor the runs to prove
/// it.
constexpr double telling_gap = 0.03;

}  // namespace

double TuneEntry::mean_seconds() const {
  double sum = 0;
  for (const double time : seconds) sum += std::log(time);
  return std::exp(sum / static_cast<double>(seconds.size()));
}

Standings::Standings(std::span<const TuneEntry> entries) : entries_(entries) {
  for (std::size_t i = 0; i < entries.size(); ++i) {
    const TuneEntry& entry = entries[i];
    if (entry.seconds.empty()) continue;
    if (entry.is_contender() && (!leader_ || gap(*leader_, i) > 0)) leader_ = i;
    const double mean = entry.mean_seconds();
    for (const double time : entry.seconds) squares_ += std::pow(std::log(time / mean), 2);
    freedom_ += static_cast<double>(entry.seconds.size() - 1);
    comparisons_ += i > 0 ? 1 : 0;
  }
}

double Standings::gap(std::size_t slower, std::size_t faster) const {
  return std::log(entries_[slower].mean_seconds() / entries_[faster].mean_seconds());
}

double Standings::error_factor(std::size_t a, std::size_t b) const {
  return std::sqrt(1 / static_cast<double>(entries_[a].seconds.size()) +
                   1 / static_cast<double>(entries_[b].seconds.size()));
}

std::optional<double> Standings::margin(std::size_t a, std::size_t b) const {
  constexpr double least_noise = 0.002;  // a timer with few digits may repeat itself
  constexpr double widest = 20;
  constexpr double looks = 3;  // repeats go on until a lead is proven, which gives chance several tries
  if (freedom_ == 0) return std::nullopt;
  return std::min(widest,
                  critical_t((1 - trial_confidence) / (looks * std::max(1.0, comparisons_)), freedom_) *
                      std::max(least_noise, std::sqrt(squares_ / freedom_)) * error_factor(a, b));
}

std::optional<Speedup> Standings::speedup(std::size_t entry) const {
  if (entries_.front().seconds.empty() || entries_[entry].seconds.empty()) return std::nullopt;
  const double lead = gap(0, entry);
  const std::optional<double> reach = entry > 0 ? margin(0, entry) : std::nullopt;
  if (!reach) return Speedup{std::exp(lead), std::nullopt};
  return Speedup{std::exp(lead), {{std::exp(lead - *reach), std::exp(lead + *reach)}}};
}

bool Standings::is_tied(std::size_t entry) const {
  constexpr double usual_reach = 0.05;
  return leader_ && entries_[entry].is_contender() &&
         gap(entry, *leader_) <= std::min(usual_reach, margin(entry, *leader_).value_or(usual_reach));
}

std::optional<std::size_t> Standings::choice() const {
  if (!leader_ || !entries_.front().is_contender()) return leader_;
  return speedup(*leader_).value().is_faster() || gap(0, *leader_) >= telling_gap ? *leader_ : 0;
}

std::optional<std::size_t> Standings::next_repeat(std::size_t most_runs) const {
  if (!leader_) return std::nullopt;
  const std::size_t leader = *leader_;
  const auto runs = [&](std::size_t i) { return entries_[i].seconds.size(); };
  const auto may_repeat = [&](std::size_t i) {
    const bool is_costly = runs(i) >= 2 && gap(i, leader) > std::log(2);
    return entries_[i].is_contender() && runs(i) < most_runs && !is_costly;
  };
  const auto either = [&](std::size_t other) -> std::optional<std::size_t> {
    if (may_repeat(other) && (runs(other) < runs(leader) || !may_repeat(leader))) return other;
    return may_repeat(leader) ? std::optional(leader) : std::nullopt;
  };

  // Until repeats tell better, times are taken to vary as on a usual cluster.
  constexpr double usual_noise = 0.04;
  constexpr double weight_of_usual = 0.5;
  const double noise =
      std::sqrt((weight_of_usual * usual_noise * usual_noise + squares_) / (weight_of_usual + freedom_));
  std::optional<std::size_t> repeat;
  double most_to_gain = telling_gap;
  for (std::size_t i = 0; i < entries_.size(); ++i) {
    if (i == leader || !entries_[i].is_contender() || !either(i)) continue;
    const double could_gain = 2 * noise * error_factor(i, leader) - gap(i, leader);
    if (could_gain > most_to_gain) most_to_gain = could_gain, repeat = either(i);
  }
  if (repeat || entries_.front().seconds.empty() || gap(0, leader) < telling_gap) return repeat;

  // The very first run may have filled caches for all the others.
  if (runs(0) < 2 && may_repeat(0)) return 0;
  const bool is_proven = runs(leader) > 1 && speedup(leader).value().is_faster();
  return is_proven ? std::nullopt : either(0);
}

}  // namespace rankfit
