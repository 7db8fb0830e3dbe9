#include <algorithm>
#include <numeric>
#include <utility>

#include "analysis/traffic_picture.hpp"
#include "core/parallel.hpp"
#include "report/html/details.hpp"

namespace rankfit {
namespace {

constexpr std::size_t pairs_in_a_page = 600'000;
constexpr std::size_t cells_in_a_page = 3 * std::size_t{256} * 256;
constexpr std::size_t most_phases_shown = 12;
constexpr std::size_t most_exact_pairs = 70'000;

using Orders = std::map<std::string, std::vector<std::uint32_t>>;

std::vector<std::uint32_t> positions_in(const Placement& placement) {
  std::vector<std::uint32_t> ranks(placement.size());
  std::iota(ranks.begin(), ranks.end(), 0);
  std::ranges::sort(ranks, {}, [&](std::uint32_t rank) { return placement[rank]; });
  std::vector<std::uint32_t> positions(ranks.size());
  for (std::uint32_t position = 0; position < ranks.size(); ++position) positions[ranks[position]] = position;
  return positions;
}

PageData pair_columns(const std::vector<Flow>& pairs, std::uint32_t ranks) {
  const bool is_exact = pairs.size() <= most_exact_pairs;
  const auto shown = [&](std::uint64_t value) {
    return is_exact || value < 1000 ? PageData(value) : brief(static_cast<double>(value), 3);
  };
  std::vector<std::uint32_t> counts(ranks, 0);
  PageData::array_t steps;
  PageData::array_t bytes;
  PageData::array_t messages;
  std::int64_t last = 0;
  for (const Flow& pair : pairs) {
    if (counts[pair.from.value]++ == 0) last = pair.from.value;
    steps.emplace_back(pair.to.value - std::exchange(last, pair.to.value));
    bytes.push_back(shown(pair.volume.bytes));
    messages.push_back(shown(pair.volume.messages));
  }
  PageData columns{{"counts", counts}, {"steps", nullptr}, {"bytes", nullptr}, {"messages", nullptr}};
  columns["steps"] = std::move(steps);
  columns["bytes"] = std::move(bytes);
  columns["messages"] = std::move(messages);
  return columns;
}

PageData rest_cells(const Traffic& rest, const Orders& orders, std::size_t cells_in_all) {
  if (rest.flows.empty() && rest.all_to_alls.empty()) return nullptr;
  const auto side = std::min(rest.ranks, static_cast<std::uint32_t>(std::sqrt(cells_in_all / 3)));
  PageData fields{{"side", side}};
  for (const auto& [order, positions] : orders) {
    PageData& columns = fields[order] = {{"bytes", PageData::array()}, {"messages", PageData::array()}};
    for (const Amount& cell : binned(rest, side, positions)) {
      columns["bytes"].push_back(brief(cell.bytes, 3));
      columns["messages"].push_back(brief(cell.messages, 3));
    }
  }
  return fields;
}

/// `share` is its part of the page's room. Large fields come last, as an ordered object copies its own when
/// it grows.
void add_traffic(PageData& fields, const Traffic& traffic, const Orders& orders, double share) {
  const auto part_of = [&](std::size_t all) {
    return static_cast<std::size_t>(share * static_cast<double>(all));
  };
  const ThinnedTraffic parts = thinned(traffic, part_of(pairs_in_a_page));
  const Amount total = total_of(traffic);
  fields.update({{"bytes", total.bytes}, {"messages", total.messages}});
  fields["rest"] = rest_cells(parts.rest, orders, part_of(cells_in_a_page));
  if (!fields["rest"].is_null())
    fields["rest"]["share"] = total_of(parts.rest).bytes / std::max(1.0, total.bytes);
  fields["pairs"] = pair_columns(parts.pairs, traffic.ranks);
}

}  // namespace

PageData matrix_details(const RunData& run, const std::string& pattern, const TwoPlacements* placements) {
  Orders orders{{"rank", {}}};
  if (placements != nullptr)
    orders.insert(
        {{"default", positions_in(placements->baseline)}, {"mapped", positions_in(placements->mapped)}});
  std::vector<std::pair<double, std::string>> heaviest;
  for (const auto& [name, traffic] : run.traffic_of_phases)
    heaviest.emplace_back(-total_of(traffic).bytes, name);
  std::ranges::sort(heaviest);
  heaviest.resize(std::min(heaviest.size(), most_phases_shown));

  PageData::array_t phases(1 + heaviest.size());
  parallel_for(phases.size(), [&](std::size_t i) {
    if (i == 0) {
      phases[i] = {{"name", nullptr}, {"pattern", pattern}, {"sizes", run.message_sizes()}};
      return add_traffic(phases[i], run.profile.traffic, orders, heaviest.empty() ? 1 : 0.5);
    }
    const std::string& name = heaviest[i - 1].second;
    const Traffic& traffic = run.traffic_of_phases.at(name);
    phases[i] = {
        {"name", name},
        {"pattern", pattern_of(traffic)},
        {"sizes", run.sizes_of_phases.contains(name) ? run.sizes_of_phases.at(name) : MessageSizes()}};
    add_traffic(phases[i], traffic, orders, 0.5 / static_cast<double>(heaviest.size()));
  });
  PageData fields{{"phases_left_out", run.traffic_of_phases.size() - heaviest.size()}};
  fields["phases"] = std::move(phases);
  return fields;
}

}  // namespace rankfit
