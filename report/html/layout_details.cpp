#include <algorithm>
#include <array>
#include <map>
#include <numeric>
#include <set>

#include "model/gpu_paths.hpp"
#include "model/predicted_time.hpp"
#include "report/html/details.hpp"

namespace rankfit {
namespace {

/// What one placement puts on the machine.
class Loads {
 public:
  Loads(const Traffic& traffic, const TimeModel& model, const Placement& placement)
      : map_(model.links()), bytes_(predicted_time(traffic, model, placement).link_bytes) {}

  double seconds(std::uint32_t link) const { return bytes_[link] * map_.links()[link].seconds_per_byte; }

  std::uint32_t busiest_of(std::span<const std::uint32_t> links) const {
    return std::ranges::max(links, {}, [&](std::uint32_t link) { return seconds(link); });
  }

  PageData of(std::uint32_t link) const { return {brief(bytes_[link]), brief(seconds(link))}; }

 private:
  const LinkMap& map_;
  std::vector<double> bytes_;
};

PageData off_node_bytes_of_ranks(const Traffic& given, const Machine& machine, const Placement& placement) {
  const PlacedTraffic placed(given, machine, placement);
  const Traffic& traffic = *placed;
  const auto host_of = [&](Rank rank) { return machine.host_of(placement[rank.value]); };
  std::vector<double> bytes(traffic.ranks, 0);
  for (const Flow& flow : traffic.flows) {
    if (host_of(flow.from) != host_of(flow.to))
      bytes[flow.from.value] += static_cast<double>(flow.volume.bytes);
  }
  for (const AllToAll& all_to_all : traffic.all_to_alls) {
    std::map<std::uint32_t, std::size_t> members;
    for (const Rank member : all_to_all.members) ++members[host_of(member)];
    for (const Rank member : all_to_all.members)
      bytes[member.value] += static_cast<double>(all_to_all.members.size() - members[host_of(member)]) *
                             static_cast<double>(all_to_all.per_pair.bytes);
  }
  PageData list = PageData::array();
  for (const double amount : bytes) list.push_back(brief(amount, 3));
  return list;
}

/// Draws only the hosts that either placement uses, and numbers their slots without gaps.
class LayoutWriter {
 public:
  LayoutWriter(const Traffic& traffic, const TwoPlacements& placements)
      : traffic_(traffic),
        placements_(placements),
        machine_(placements.machine),
        model_(machine_, {}),
        baseline_(traffic, model_, placements.baseline),
        mapped_(traffic, model_, placements.mapped) {
    std::vector<bool> is_used(machine_.hosts().size(), false);
    for (const Placement* placement : {&placements.baseline, &placements.mapped}) {
      for (const Slot slot : *placement) is_used[machine_.host_of(slot)] = true;
    }
    std::uint32_t slots = 0;
    for (std::uint32_t host = 0; host < is_used.size(); ++host) {
      first_slot_.push_back(slots);
      if (is_used[host]) hosts_.push_back(host), slots += machine_.slots_of_host(host).size();
    }
  }

  PageData fields() const {
    PageData all{{"idle_hosts", machine_.hosts().size() - hosts_.size()},
                 {"cores_per_rank", machine_.parts().cores_per_rank},
                 {"busiest", busiest_links()},
                 {"tiers", PageData::array()}};
    all["default"] = seats(placements_.baseline);
    all["mapped"] = seats(placements_.mapped);
    for (const std::uint32_t host : hosts_) all["hosts"].push_back(host_fields(host));
    for (const std::vector<SwitchSpan>& tier : model_.links().switch_spans())
      all["tiers"].push_back(tier_fields(tier));
    return all;
  }

 private:
  PageData seats(const Placement& placement) const {
    std::vector<std::uint32_t> slots;
    for (const Slot slot : placement) {
      const std::uint32_t host = machine_.host_of(slot);
      slots.push_back(first_slot_[host] + slot.value - machine_.slots_of_host(host).begin);
    }
    return {{"slots", slots}, {"off_node", off_node_bytes_of_ranks(traffic_, machine_, placement)}};
  }

  PageData link_fields(std::span<const std::uint32_t> links) const {
    return {{"default", baseline_.of(baseline_.busiest_of(links))},
            {"mapped", mapped_.of(mapped_.busiest_of(links))}};
  }

  PageData host_fields(std::uint32_t host) const {
    std::vector<std::vector<std::uint32_t>> sockets;
    const SlotRange range = machine_.slots_of_host(host);
    for (Slot slot(range.begin); slot.value < range.end; ++slot.value) {
      if (sockets.empty() || machine_.core(slot).package != machine_.core(Slot(slot.value - 1)).package)
        sockets.emplace_back();
      sockets.back().push_back(machine_.core(slot).number);
    }
    PageData fields{{"name", machine_.hosts()[host].name},
                    {"sockets", sockets},
                    {"nic", link_fields(model_.links().nic_links_of(host))}};
    if (sockets.size() > 1) fields["bus"] = link_fields(std::array{model_.links().bus_of(host)});
    return fields;
  }

  PageData tier_fields(const std::vector<SwitchSpan>& tier) const {
    PageData list = PageData::array();
    const auto shown_before = [&](std::size_t i) {
      return (i < tier.size() ? std::ranges::lower_bound(hosts_, tier[i].first_host) : hosts_.end()) -
             hosts_.begin();
    };
    for (std::size_t i = 0; i < tier.size(); ++i) {
      if (shown_before(i) < shown_before(i + 1))
        list.push_back(
            {{"name", tier[i].name}, {"first_host", shown_before(i)}, {"link", link_fields(tier[i].links)}});
    }
    return list;
  }

  /// Of the two directions of a link, which have one name, the busier.
  PageData busiest_links() const {
    constexpr std::size_t rows_of_each = 4;
    const LinkMap& map = model_.links();
    std::vector<std::uint32_t> links(map.links().size());
    std::iota(links.begin(), links.end(), 0);
    std::vector<std::string> names;
    std::map<std::string, std::vector<std::uint32_t>> named;
    for (const Loads* loads : {&baseline_, &mapped_}) {
      std::ranges::stable_sort(links, std::greater(),
                               [&](std::uint32_t link) { return loads->seconds(link); });
      std::set<std::string> seen;
      for (const std::uint32_t link : links) {
        if (loads->seconds(link) == 0 || seen.size() == rows_of_each) break;
        if (const std::string& name = *seen.insert(map.name_of(link)).first; !named.contains(name))
          named[names.emplace_back(name)] = namesakes_of(link);
      }
    }
    PageData list = PageData::array();
    for (const std::string& name : names)
      list.push_back({{"name", name}, {"link", link_fields(named[name])}});
    return list;
  }

  /// They are next to each other.
  std::vector<std::uint32_t> namesakes_of(std::uint32_t link) const {
    const LinkMap& map = model_.links();
    const std::string name = map.name_of(link);
    while (link > 0 && map.name_of(link - 1) == name) --link;
    std::vector<std::uint32_t> links;
    for (; link < map.links().size() && map.name_of(link) == name; ++link) links.push_back(link);
    return links;
  }

  const Traffic& traffic_;
  const TwoPlacements& placements_;
  const Machine& machine_;
  TimeModel model_;
  Loads baseline_;
  Loads mapped_;
  std::vector<std::uint32_t> hosts_;       // that are shown
  std::vector<std::uint32_t> first_slot_;  // of each host of the machine, among those shown
};

}  // namespace

PageData layout_details(const Traffic& traffic, const TwoPlacements& placements) {
  if (!placements.machine.physical_levels().empty()) return LayoutWriter(traffic, placements).fields();
  const auto seats = [](const Placement& placement) {
    std::vector<std::uint32_t> slots;
    for (const Slot slot : placement) slots.push_back(slot.value);
    return PageData{{"slots", slots}, {"off_node", PageData::array()}};
  };
  return {{"idle_hosts", 0},
          {"cores_per_rank", 1},
          {"busiest", PageData::array()},
          {"tiers", PageData::array()},
          {"hosts", PageData::array()},
          {"default", seats(placements.baseline)},
          {"mapped", seats(placements.mapped)}};
}

}  // namespace rankfit
