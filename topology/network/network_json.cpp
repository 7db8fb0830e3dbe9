#include "topology/network/network_json.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>

#include "core/text.hpp"
#include "topology/allocation/host_list.hpp"
#include "topology/allocation/hosts.hpp"
#include "topology/machine.hpp"

namespace rankfit {
namespace {

using Names = std::vector<std::string>;

/// Host lists, in a string or an array. A null stands for a vacant place.
Names names_in(const std::optional<JsonEntry>& entry) {
  Names names;
  for (const JsonEntry& item : entry ? entry->elements() : std::vector<JsonEntry>()) {
    const Names more = item.json().is_null() ? Names{""} : expand_host_list(item.text(), item.where());
    if (names.size() + more.size() > max_hosts)
      throw InputError(item.where(), fmt::format("the list has more than {} hosts", max_hosts),
                       "describe only one partition");
    names.insert(names.end(), more.begin(), more.end());
  }
  return names;
}

/// The hosts of a regular network, in which a host's place in the list is its place in the network.
Names placed_hosts(const JsonEntry& entry, const Names& usual) {
  Names hosts = entry.find("hosts") || usual.empty() ? names_in(entry.at("hosts")) : usual;
  std::set<std::string> seen;
  for (const std::string& name : hosts) {
    if (!name.empty() && !seen.insert(host_key(name)).second)
      throw InputError(entry.where(), fmt::format("host {} has two places in the network", quote(name)),
                       "name it once");
  }
  if (seen.empty()) throw InputError(entry.where(), "the network has no hosts", "list them under 'hosts'");
  return hosts;
}

std::vector<std::uint32_t> counts_in(const JsonEntry& entry) {
  std::vector<std::uint32_t> counts;
  const std::string text = entry.joined(':');
  for (const std::string_view count : words(text, ":x"))
    counts.push_back(parse_number(count, 1, max_hosts, "count", entry.where()));
  if (counts.empty() || counts.size() >= max_levels)
    throw InputError(entry.where(), fmt::format("there are {} counts", counts.size()),
                     fmt::format("give 1 to {}", max_levels - 1));
  return counts;
}

Network read_fat_tree(const JsonEntry& entry, const Names& hosts) {
  entry.require_keys("type hosts fan_out static_uplinks");
  return regular_tree(placed_hosts(entry, hosts), counts_in(entry.at("fan_out")), {"leaf"}, entry.where());
}

/// A dragonfly has a direct link within a group and between any two, so its hosts are one of three distances
/// apart.
Network read_dragonfly(const JsonEntry& entry, const Names& hosts) {
  entry.require_keys("type hosts hosts_per_router routers_per_group");
  const std::uint32_t routers = entry.at("routers_per_group").number(1, max_hosts, "count");
  Network network = regular_tree(placed_hosts(entry, hosts),
                                 {entry.at("hosts_per_router").number(1, max_hosts, "count"), routers},
                                 {"router", "group", "global"}, entry.where());
  network.routers_per_group = routers;
  return network;
}

Torus torus_in(const JsonEntry& entry, const Names& hosts) {
  entry.require_keys("type hosts dimensions periodic hosts_per_router");
  Torus torus{counts_in(entry.at("dimensions")), {}, 1, placed_hosts(entry, hosts)};
  if (const auto count = entry.find("hosts_per_router"))
    torus.hosts_per_router = count->number(1, max_hosts, "count");
  const std::optional<JsonEntry> periodic = entry.find("periodic");
  if (periodic && periodic->json().is_array()) {
    for (const JsonEntry& axis : periodic->elements()) torus.periodic.push_back(axis.flag());
    if (torus.periodic.size() != torus.dimensions.size())
      throw InputError(periodic->where(), "'periodic' does not match the dimensions",
                       "give true or false for each, or once for all");
  }
  torus.periodic.resize(torus.dimensions.size(),
                        !periodic || periodic->json().is_array() || periodic->flag());
  torus.check(entry.where());
  return torus;
}

Network read_tori(const JsonEntry& entry, const Names& hosts) {
  Network network{entry.where().source, {}, false, {}};
  const std::optional<JsonEntry> several = entry.find("tori");
  if (several) entry.require_keys("type tori");
  std::size_t places = 0;
  for (const JsonEntry& one : several.value_or(entry).elements()) {
    if ((places += network.tori.emplace_back(torus_in(one, hosts)).hosts.size()) > max_links)
      throw InputError(one.where(), fmt::format("the network has more than {} places", max_links),
                       "describe only one partition");
  }
  return network;
}

template <bool is_cabled>
Network read_switches(const JsonEntry& entry, const Names& /*hosts*/) {
  entry.require_keys(is_cabled ? "type switches" : "type switches static_uplinks");
  SwitchList list;
  for (const JsonEntry& one : entry.at("switches").elements()) {
    one.require_keys("name hosts links");
    const std::optional<JsonEntry> links = one.find("links");
    Names names;
    if (links && links->json().is_array()) {
      for (const JsonEntry& name : links->elements()) names.push_back(name.text());
    } else {
      names = names_in(links);
    }
    list.add(one.at("name").text(), names_in(one.find("hosts")), std::move(names), one.where());
  }
  return std::move(list).finish(entry.where().source, is_cabled);
}

Network read_flat(const JsonEntry& entry, const Names& /*hosts*/) {
  entry.require_keys("type");
  return {entry.where().source, {}, false, {}};
}

struct NetworkType {
  std::string_view name;
  Network (*read)(const JsonEntry& entry, const Names& hosts);
};
constexpr std::array network_types{NetworkType{"fat-tree", read_fat_tree},
                                   NetworkType{"dragonfly", read_dragonfly},
                                   NetworkType{"torus", read_tori},
                                   NetworkType{"tree", read_switches<false>},
                                   NetworkType{"cabled", read_switches<true>},
                                   NetworkType{"flat", read_flat}};

nlohmann::ordered_json places_to_json(const Names& hosts) {
  nlohmann::ordered_json places = nlohmann::ordered_json::array();
  for (auto first = hosts.begin(); first != hosts.end();) {
    const auto end = std::find(first, hosts.end(), "");
    places.push_back(end == first ? nlohmann::ordered_json()
                                  : nlohmann::ordered_json(compress_host_list({first, end})));
    first = std::max(end, first + 1);
  }
  return places;
}

}  // namespace

nlohmann::ordered_json network_to_json(const Network& network) {
  if (network.is_flat()) return {{"type", "flat"}};
  if (network.routers_per_group > 0) {
    Names places;
    for (const Switch& one : network.switches)
      places.insert(places.end(), one.hosts.begin(), one.hosts.end());
    return {{"type", "dragonfly"},
            {"hosts_per_router", network.switches.front().hosts.size()},
            {"routers_per_group", network.routers_per_group},
            {"hosts", places_to_json(places)}};
  }
  nlohmann::ordered_json json{{"type", !network.tori.empty() ? "torus"
                                       : network.is_cabled   ? "cabled"
                                                             : "tree"}};
  if (!network.static_uplinks.empty()) json["static_uplinks"] = network.static_uplinks;
  for (const Torus& torus : network.tori) {
    json["tori"].push_back({{"dimensions", torus.dimensions},
                            {"periodic", torus.periodic},
                            {"hosts_per_router", torus.hosts_per_router},
                            {"hosts", places_to_json(torus.hosts)}});
  }
  for (const Switch& one : network.switches) {
    nlohmann::ordered_json entry{{"name", one.name}};
    if (!one.hosts.empty()) entry["hosts"] = compress_host_list(one.hosts);
    for (const std::uint32_t link : one.links) entry["links"].push_back(network.switches[link].name);
    json["switches"].push_back(std::move(entry));
  }
  return json;
}

Network network_from_json(const JsonEntry& entry, const std::vector<std::string>& hosts) {
  const JsonEntry type = entry.at("type");
  Network network =
      find_by_name(network_types, type.text(), "type of network", type.where()).read(entry, hosts);
  if (const std::optional<JsonEntry> uplinks = entry.find("static_uplinks")) {
    constexpr std::uint64_t most_ways = 4096;
    network.static_uplinks = counts_in(*uplinks);
    std::uint64_t ways = 1;
    for (const std::uint32_t count : network.static_uplinks) {
      if ((ways *= count) > most_ways)
        throw InputError(uplinks->where(), fmt::format("that makes more than {} ways to the top", most_ways),
                         "leave it out");
    }
  }
  return network;
}

}  // namespace rankfit
