#include "heuristics/refine/region.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "heuristics/refine/region_state.hpp"

namespace rankfit {

namespace {

constexpr float infinity = std::numeric_limits<float>::infinity();
constexpr int most_steps = 200;
constexpr std::uint32_t noise_period = 4096;
/// The squared misfit that a group may have, for each root of its size. It halves as the run goes on.
constexpr double first_misfit = 0.15;
/// From here on the sizes are pressed back to the capacities.
constexpr float closing_progress = 0.9F;
constexpr float price_step = 0.02F;
/// A move that costs more than this many temperatures is too unlikely to look at.
constexpr float longest_odds = 6;

/// The cheapest group after adding this noise, times the temperature, is a draw from the Boltzmann
/// distribution (the Gumbel trick). So one pass over a row weighs all of a vertex's moves.
const std::vector<float>& gumbel_noise() {
  static const std::vector<float> noise = [] {
    std::vector<float> values(noise_period + max_region_groups);
    for (std::size_t i = 0; i < values.size(); ++i) {
      values[i] = static_cast<float>(
          std::log(-std::log((static_cast<double>(i) + 0.5) / static_cast<double>(values.size()))));
    }
    Random(1).shuffle(values);
    return values;
  }();
  return noise;
}

float least_of(Quad quad) { return std::min(std::min(quad[0], quad[1]), std::min(quad[2], quad[3])); }

template <std::uint32_t Width>
class Annealer {
 public:
  Annealer(const Region& region, const Search& search)
      : region_(region),
        search_(search),
        state_(region),
        random_(search.seed),
        is_awake_(region.vertices()),
        awake_(region.vertices() + 1) {
    for (std::uint32_t group = 0; group < region.groups(); ++group) spare_ -= state_.excess(group);
    entry_toll_.fill(infinity);
  }

  std::vector<std::uint8_t> run(const Schedule& schedule) {
    const double step_work = 8.0 * region_.vertices() + static_cast<double>(region_.links.size());
    const int steps = static_cast<int>(std::clamp<double>(schedule.work / (4 * step_work), 8, most_steps));

    const double group_size = static_cast<double>(region_.vertices()) / region_.groups();
    stiffness_ = 0.3F * schedule.first_temperature;
    for (int step = 0; step < steps && !search_.expired(); ++step) {
      const float progress = static_cast<float>(step) / static_cast<float>(steps - 1);
      temperature_ = std::lerp(schedule.first_temperature, schedule.last_temperature, progress);
      if (step % 32 == 31) state_.recompute();
      wake_the_movable();
      double misfit = 0;
      int sweeps = 0;
      do {
        sweep();
        misfit += adjust_prices();
        ++sweeps;
      } while (static_cast<double>(spent_) < schedule.work * (step + 1) / steps);
      const double wanted =
          progress > closing_progress ? 0 : first_misfit * std::sqrt(group_size) * (1 - progress / 2);
      const float nudge = std::pow(1.15F, std::max(1.0F, 50.0F / static_cast<float>(steps)));
      stiffness_ *= misfit > wanted * sweeps * region_.groups() ? nudge : 1 / nudge;
      stiffness_ = std::max(stiffness_, temperature_ / 1000);
    }
    while (relieve_a_group()) {
      if (search_.expired()) return best_.empty() ? region_.group_of : best_;
    }
    return cost_ < best_cost_ ? state_.group_of() : best_;
  }

 private:
  /// The penalty is quadratic in what a group has too much, or in what it lacks beyond all the spare room.
  float penalty(int excess) const {
    const auto misfit = static_cast<float>(std::max({0, excess, -excess - spare_}));
    return stiffness_ * misfit * misfit;
  }

  void set_link_prices(std::uint32_t group) {
    const int excess = state_.excess(group);
    entry_toll_[group] = prices_[group] + (penalty(excess + 1) - penalty(excess));
    staying_toll_[group] = prices_[group] + (penalty(excess) - penalty(excess - 1));
  }

  /// A group that stays too full gets dearer, so that on average each fits. Returns the squared misfit.
  double adjust_prices() {
    double misfit = 0;
    for (std::uint32_t group = 0; group < region_.groups(); ++group) {
      const auto excess = static_cast<float>(state_.excess(group));
      prices_[group] = std::max(0.0F, prices_[group] + price_step * stiffness_ * excess);
      set_link_prices(group);
      misfit += excess > 0 ? 2 * excess * excess : 0;
    }
    if (misfit == 0 && cost_ < best_cost_) {
      best_cost_ = cost_;
      best_ = state_.group_of();
    }
    return misfit;
  }

  /// Vertices deep inside a group are passed over until a neighbour moves.
  void wake_the_movable() {
    awake_count_ = 0;
    for (std::uint32_t group = 0; group < region_.groups(); ++group) set_link_prices(group);

    for (Vertex v = 0; v < region_.vertices(); ++v) {
      const std::uint8_t own = state_.group_of()[v];
      const float limit = state_.costs(v)[own] + prices_[own] + longest_odds * temperature_ + 2 * stiffness_;
      int within_reach = 0;
      for (std::uint32_t group = 0; group < region_.groups(); ++group)
        within_reach += state_.costs(v)[group] + prices_[group] <= limit ? 1 : 0;
      is_awake_[v] = within_reach > 1;
      awake_[awake_count_] = v;
      awake_count_ += is_awake_[v];
    }
    spent_ += std::uint64_t{2} * region_.vertices();
  }

  void sweep() {
    const float* const noise = gumbel_noise().data();
    const float temperature = temperature_;
    auto dice = static_cast<std::uint32_t>(random_.next());
    const std::uint32_t count = awake_count_;
    for (std::uint32_t turn = 0; turn < count; ++turn) {
      const Vertex v = awake_[turn];
      dice = dice * 1664525 + 1013904223;
      const float* const luck = noise + dice / (std::numeric_limits<std::uint32_t>::max() / noise_period + 1);
      const float* const costs = state_.costs(v);
      std::array<Quad, Width / 4> offers;
      for (std::size_t i = 0; i < Width; i += 4)
        offers[i / 4] = quad_at(costs + i) + temperature * quad_at(luck + i) + quad_at(&entry_toll_[i]);
      Quad lowest = offers[0];
      for (std::size_t i = 1; i < Width / 4; ++i) lowest = offers[i] < lowest ? offers[i] : lowest;
      const float best = least_of(lowest);
      const std::uint8_t own = state_.group_of()[v];
      if (best >= costs[own] + temperature * luck[own] + staying_toll_[own]) continue;
      Quad numbers{};
      for (std::size_t i = 0; i < Width / 4; ++i) {
        const Quad these = Quad{0, -1, -2, -3} - static_cast<float>(4 * i);
        numbers = offers[i] == best ? these : numbers;
      }
      move(v, static_cast<std::uint8_t>(-least_of(numbers)));
    }
    spent_ += count + 2 * Width;
  }

  void move(Vertex v, std::uint8_t to) {
    const std::uint8_t from = state_.group_of()[v];
    cost_ += state_.loss(v, to);
    std::uint32_t count = awake_count_;
    state_.move(v, to, [&, awake = awake_.data(), is_awake = is_awake_.data()](Vertex neighbour) {
      awake[count] = neighbour;
      count += 1 - std::exchange(is_awake[neighbour], 1);
    });
    awake_count_ = count;
    set_link_prices(from);
    set_link_prices(to);
    spent_ += 10 + region_.links_of(v).size() * 2 / 3;
  }

  Vertex cheapest_to_move(std::uint8_t from, std::uint8_t to) const {
    Vertex cheapest = 0;
    float least = infinity;
    for (Vertex v = 0; v < region_.vertices(); ++v) {
      if (state_.group_of()[v] == from && state_.loss(v, to) < least) least = state_.loss(cheapest = v, to);
    }
    return cheapest;
  }

  /// Passes one vertex's worth of excess from an overfull group to one with room, along the cheapest chain.
  bool relieve_a_group() {
    const auto groups = static_cast<std::uint8_t>(std::min(region_.groups(), Width));
    Region::Row reach;
    for (std::uint32_t group = 0; group < groups; ++group)
      reach[group] = state_.excess(group) > 0 ? 0 : infinity;
    if (std::find(reach.begin(), reach.begin() + groups, 0) == reach.begin() + groups) return false;

    std::vector<Region::Row> least_loss(groups);
    for (Region::Row& row : least_loss) row.fill(infinity);
    for (Vertex v = 0; v < region_.vertices(); ++v) {
      Region::Row& row = least_loss[state_.group_of()[v]];
      for (std::uint8_t to = 0; to < std::uint8_t{Width}; ++to)
        row[to] = std::min(row[to], state_.loss(v, to));
    }
    // Dijkstra's search, in which the prices take out what a move gains by following the pressure.
    std::array<std::uint8_t, Width> previous{};
    std::array<bool, Width> settled{};
    std::uint8_t nearest = 0;
    while (true) {
      float least = infinity;
      for (std::uint8_t group = 0; group < groups; ++group) {
        if (!settled[group] && reach[group] < least) least = reach[nearest = group];
      }
      if (state_.excess(nearest) < 0) break;
      settled[nearest] = true;
      for (std::uint8_t to = 0; to < groups; ++to) {
        const float via = least + std::max(0.0F, least_loss[nearest][to] + prices_[to] - prices_[nearest]);
        if (via >= reach[to]) continue;
        reach[to] = via;
        previous[to] = nearest;
      }
    }
    for (std::uint8_t to = nearest;; to = previous[to]) {
      const bool starts_chain = state_.excess(previous[to]) > 0;
      move(cheapest_to_move(previous[to], to), to);
      if (starts_chain) break;
    }
    return true;
  }

  const Region& region_;
  const Search& search_;
  RegionState<Width> state_;
  Random random_;
  std::vector<std::uint32_t> is_awake_;
  std::vector<Vertex> awake_;
  std::uint32_t awake_count_ = 0;
  int spare_ = 0;
  float temperature_ = 0;
  float stiffness_ = 0;
  std::array<float, Width> prices_{};
  std::array<float, Width> entry_toll_{};
  std::array<float, Width> staying_toll_{};
  std::uint64_t spent_ = 0;
  double cost_ = 0;  // above the start's
  double best_cost_ = std::numeric_limits<double>::infinity();
  std::vector<std::uint8_t> best_;
};

}  // namespace

std::vector<std::uint8_t> anneal_region(const Region& region, const Schedule& schedule,
                                        const Search& search) {
  if (region.groups() <= 4) return Annealer<4>(region, search).run(schedule);
  if (region.groups() <= 8) return Annealer<8>(region, search).run(schedule);
  return Annealer<max_region_groups>(region, search).run(schedule);
}

}  // namespace rankfit
