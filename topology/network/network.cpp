#include "topology/network/network.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "core/text.hpp"
#include "topology/allocation/host_list.hpp"
#include "topology/machine.hpp"

namespace rankfit {
namespace {

std::vector<std::string> run_of(const std::vector<std::string>& names, std::size_t first, std::size_t count) {
  const auto begin = names.begin() + static_cast<std::ptrdiff_t>(first);
  return {begin, begin + static_cast<std::ptrdiff_t>(std::min(count, names.size() - first))};
}

}  // namespace

void Torus::check(const Where& where) const {
  std::uint64_t places = hosts_per_router;
  for (const std::uint32_t extent : dimensions)
    places = std::min<std::uint64_t>(places * extent, max_hosts + 1);
  if (dimensions.empty() || dimensions.size() > max_levels || places > max_hosts)
    throw InputError(where,
                     fmt::format("a torus has 1 to {} axes and up to {} places", max_levels, max_hosts),
                     "check its dimensions");
  if (hosts.size() > places) {
    throw InputError(where, fmt::format("the torus has {} hosts for {} places", hosts.size(), places),
                     "check its dimensions and the hosts of a router");
  }
}

std::vector<std::string> Network::hosts() const {
  std::vector<std::string> names;
  for (const Switch& one : switches) names.insert(names.end(), one.hosts.begin(), one.hosts.end());
  for (const Torus& torus : tori) names.insert(names.end(), torus.hosts.begin(), torus.hosts.end());
  std::erase(names, "");
  sort_names(names);
  names.erase(std::unique(names.begin(), names.end()), names.end());
  return names;
}

void SwitchList::add(const std::string& name, std::vector<std::string> hosts, std::vector<std::string> links,
                     const Where& where) {
  if (name.empty()) throw InputError(where, "a switch has no name", "give it one");
  if ((links_ += hosts.size() + links.size()) > max_links || switches_.size() == max_switches) {
    throw InputError(
        where, fmt::format("the network has more than {} switches or {} links", max_switches, max_links),
        "describe only the partition that the job runs in");
  }
  if (const auto [entry, is_new] = numbers_.try_emplace(name, switches_.size()); !is_new) {
    throw InputError(
        where,
        fmt::format("switch {} is already defined on line {}", quote(name), places_[entry->second].line),
        "keep one of them");
  }
  switches_.push_back({name, std::move(hosts), {}});
  link_names_.push_back(std::move(links));
  places_.push_back(where);
}

void SwitchList::join_blocks(const std::vector<std::uint32_t>& sizes, const Where& where) {
  std::vector<std::string> names;
  names.reserve(switches_.size());
  for (const Switch& block : switches_) names.push_back(block.name);
  for (std::size_t step = 1; step < sizes.size() && names.size() > 1; ++step) {
    const std::uint32_t factor = sizes[step] / sizes[step - 1];
    if (sizes[step] % sizes[step - 1] != 0 || factor < 2 || !std::has_single_bit(factor)) {
      throw InputError(
          where, fmt::format("block size {} is not {} times a power of two", sizes[step], sizes[step - 1]),
          "give rising sizes, such as 18,36,144");
    }
    std::vector<std::string> joined;
    for (std::size_t first = 0; first < names.size(); first += factor)
      add(joined.emplace_back(fmt::format("{}-node block {}", sizes[step], first / factor + 1)), {},
          run_of(names, first, factor), where);
    names = std::move(joined);
  }
  if (names.size() > 1) add("all blocks", {}, names, where);
}

void SwitchList::resolve_links() {
  for (std::size_t i = 0; i < switches_.size(); ++i) {
    for (const std::string& name : link_names_[i]) {
      const auto found = numbers_.find(name);
      if (found == numbers_.end()) {
        throw InputError(
            places_[i],
            fmt::format("switch {} leads to {}, which is not defined", quote(switches_[i].name), quote(name)),
            "correct the name, or copy the file again if it was cut short");
      }
      switches_[i].links.push_back(found->second);
    }
  }
}

void SwitchList::measure_heights() {
  enum class State { unseen, on_path, measured };
  std::vector<State> states(switches_.size(), State::unseen);
  std::vector<std::pair<std::uint32_t, std::size_t>> path;  // switches, each with its next link
  for (std::uint32_t start = 0; start < switches_.size(); ++start) {
    if (states[start] == State::unseen) path.emplace_back(start, 0);
    while (!path.empty()) {
      const std::uint32_t at = path.back().first;
      Switch& upper = switches_[at];
      states[at] = path.back().second == upper.links.size() ? State::measured : State::on_path;
      if (states[at] == State::measured) {
        for (const std::uint32_t lower : upper.links)
          upper.height = std::max(upper.height, switches_[lower].height + 1);
        if (upper.height >= max_levels)
          throw InputError(places_[at], fmt::format("there are more than {} levels of switches", max_levels),
                           "merge some");
        path.pop_back();
        continue;
      }
      const std::uint32_t lower = upper.links[path.back().second++];
      if (states[lower] == State::on_path) {
        throw InputError(places_[at],
                         fmt::format("the switches form a cycle: {} is both below and above {}",
                                     quote(switches_[lower].name), quote(upper.name)),
                         "let each switch list only those below it");
      }
      if (states[lower] == State::unseen) path.emplace_back(lower, 0);
    }
  }
}

Network SwitchList::finish(const std::string& source, bool is_cabled) && {
  resolve_links();
  if (!is_cabled) measure_heights();
  // A cable may be listed at either end or both, and parallel ones do not shorten a path.
  for (std::uint32_t i = 0; i < switches_.size() && is_cabled; ++i) {
    for (std::size_t link = 0; link < link_names_[i].size(); ++link)
      switches_[switches_[i].links[link]].links.push_back(i);
  }
  for (Switch& one : switches_) {
    std::ranges::sort(one.links);
    one.links.erase(std::unique(one.links.begin(), one.links.end()), one.links.end());
  }
  return {source, std::move(switches_), is_cabled, {}};
}

Network regular_tree(const std::vector<std::string>& hosts, const std::vector<std::uint32_t>& fan_outs,
                     const std::vector<std::string>& tier_names, const Where& where) {
  SwitchList list;
  std::vector<std::string> names = hosts;
  for (std::size_t tier = 0; tier == 0 || names.size() > 1; ++tier) {
    const std::size_t fan_out = tier < fan_outs.size() ? fan_outs[tier] : names.size();
    std::vector<std::string> above;
    for (std::size_t first = 0; first < names.size(); first += fan_out) {
      const std::string stem = tier < tier_names.size() ? tier_names[tier] : fmt::format("tier{}-", tier + 1);
      above.push_back(stem + fmt::to_string(above.size() + 1));
      const std::vector<std::string> below = run_of(names, first, fan_out);
      list.add(above.back(), tier == 0 ? below : std::vector<std::string>(),
               tier == 0 ? std::vector<std::string>() : below, where);
    }
    names = std::move(above);
  }
  return std::move(list).finish(where.source);
}

}  // namespace rankfit
