#include "emitters/files/bind_table.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "core/io/line_reader.hpp"
#include "core/text.hpp"
#include "topology/node/nearest_devices.hpp"

namespace rankfit {
namespace {

constexpr std::string_view table_mark = "rankfit-bind-";
constexpr std::string_view table_header = "rankfit-bind-1";

struct Flag {
  std::string_view name;
  bool BindTable::*field;
};
constexpr std::array table_flags{
    Flag{"bind", &BindTable::binds}, Flag{"positions", &BindTable::counts_places},
    Flag{"hydra", &BindTable::renumbers_hydra}, Flag{"widen", &BindTable::widens}};

/// Names and values of devices come from files, and must not break out of the table's syntax.
const std::string& plain(const std::string& text) {
  if (!text.empty() && (shell_word(text) != text || text.find_first_of("+/=@") != std::string::npos))
    throw InputError({"the node"}, fmt::format("{} cannot be passed to a rank", quote(text)),
                     "use letters and digits for the settings of devices");
  return text;
}

void add_layout_parts(const std::vector<BindTable::Place>& layout, std::vector<std::string>& parts) {
  std::vector<std::string> cpus;
  std::map<std::string, std::vector<std::string>> values;
  for (const BindTable::Place& place : layout) {
    for (const auto& [name, value] : place.settings)
      values.try_emplace(plain(name), layout.size()).first->second[cpus.size()] = plain(value);
    cpus.push_back(format_ranges(place.cpus));
  }
  parts.push_back(fmt::format("cpus={}", fmt::join(cpus, "/")));
  for (const auto& [name, each] : values)
    parts.push_back(fmt::format("each={}={}", name, fmt::join(each, "/")));
}

void read_part(std::string_view part, const Where& where, BindTable& table) {
  const std::size_t end = part.find_first_of("=@");
  const std::string_view key = part.substr(0, end);
  const std::string_view value = end == std::string_view::npos ? "" : part.substr(end + 1);
  const std::string name(value.substr(0, value.find('=')));
  const std::string_view setting = value.substr(std::min(name.size() + 1, value.size()));
  const auto require_one_for_each_place = [&](std::size_t count) {
    if (table.layouts.empty() || count != table.layouts.back().size())
      throw InputError(where, quote(part) + " does not match the CPUs before it",
                       "write the table again with 'rankfit map'");
  };
  if (end == std::string_view::npos) {
    // Stored tables may have this word, which asks for what always holds.
    if (key != "inside") table.*find_by_name(table_flags, key, "part of a table", where).field = true;
  } else if (part[end] == '@') {
    table.hosts.push_back(
        {std::string(key), table.layouts.size() - 1, parse_ranges(value, max_ranks, "rank", where)});
    require_one_for_each_place(table.hosts.back().ranks.size());
  } else if (key == "rank") {
    table.rank_variable = value;
  } else if (key == "all") {
    table.settings[name] = setting;
  } else if (key == "cpus") {
    std::vector<BindTable::Place>& layout = table.layouts.emplace_back();
    for (const std::string_view cpus : split(value, '/'))
      std::ranges::sort(
          layout.emplace_back(BindTable::Place{parse_ranges(cpus, max_cpus_per_node, "CPU", where), {}})
              .cpus);
  } else {
    const auto values = split(setting, '/');
    require_one_for_each_place(key == "each" ? values.size() : 0);
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (!values[i].empty()) table.layouts.back()[i].settings[name] = values[i];
    }
  }
}

}  // namespace

std::string BindTable::text(char separator) const {
  std::vector<std::string> parts{std::string(table_header), "rank=" + rank_variable};
  for (const Flag& flag : table_flags) {
    if (this->*flag.field) parts.emplace_back(flag.name);
  }
  for (const auto& [name, value] : settings)
    parts.push_back(fmt::format("all={}={}", plain(name), plain(value)));
  for (std::size_t i = 0; i < hosts.size(); ++i) {
    if (i == 0 || hosts[i].layout != hosts[i - 1].layout) add_layout_parts(layouts[hosts[i].layout], parts);
    parts.push_back(fmt::format("{}@{}", hosts[i].host, format_ranges(hosts[i].ranks)));
  }
  parts.emplace_back("end");
  return fmt::to_string(fmt::join(parts, std::string(1, separator)));
}

void fill_bind_table(BindTable& table, const Machine& machine, const Placement& placement,
                     std::span<const std::uint32_t> host_order, bool one_thread_per_core,
                     DeviceChoice devices) {
  std::vector<std::vector<std::uint32_t>> ranks_of(machine.hosts().size());
  for (std::uint32_t rank = 0; rank < placement.size(); ++rank)
    ranks_of[machine.host_of(placement[rank])].push_back(rank);
  std::pair<const Node*, std::vector<std::uint32_t>> last_shape;
  NearestDevices gpus(machine, &Node::gpus, false);
  NearestDevices nics(machine, &Node::nics, true);
  for (const std::uint32_t host : host_order) {
    std::vector<std::uint32_t>& ranks = ranks_of[host];
    if (ranks.empty()) continue;
    std::ranges::sort(ranks, {}, [&](std::uint32_t rank) { return placement[rank]; });
    const Node& node = machine.node_of(host);
    std::vector<Slot> slots;
    std::pair<const Node*, std::vector<std::uint32_t>> shape{&node, {}};
    for (const std::uint32_t rank : ranks)
      shape.second.push_back(machine.first_core(slots.emplace_back(placement[rank])));
    if (shape != last_shape) {
      std::vector<BindTable::Place>& layout = table.layouts.emplace_back();
      for (const Slot slot : slots) layout.push_back({machine.cpus(slot, one_thread_per_core), {}});
      const auto hand_out = [&](const std::vector<const Device*>& chosen) {
        for (std::size_t i = 0; i < chosen.size(); ++i)
          layout[i].settings.insert(chosen[i]->settings.begin(), chosen[i]->settings.end());
      };
      if (devices.gpu) hand_out(gpus.of(slots));
      if (devices.nic) hand_out(nics.of(slots));
      last_shape = std::move(shape);
    }
    table.hosts.push_back({machine.hosts()[host].name, table.layouts.size() - 1, std::move(ranks)});
  }
}

bool is_bind_table_text(std::string_view text) {
  return text.starts_with(table_mark) && text.find("+rank=") != std::string_view::npos;
}

BindTable read_bind_table(const std::string& argument) {
  std::string text = argument;
  std::ranges::replace(text, '+', '\n');
  LineReader lines = is_bind_table_text(argument) ? LineReader("the table", text) : LineReader(argument);
  const auto header = lines.next_uncommented();
  if (header != table_header) {
    const bool is_newer = header && header->starts_with(table_mark);
    lines.fail(
        is_newer ? "this table is newer than this rankfit reads" : "this is not a table of bindings",
        is_newer ? "use a newer rankfit" : "give the .bind file that 'rankfit map' writes beside its output");
  }
  BindTable table{"", false};
  for (auto part = lines.next_uncommented(); part != "end"; part = lines.next_uncommented()) {
    if (!part) lines.fail("the table is truncated", "write it again with 'rankfit map'");
    read_part(*part, lines.where(), table);
  }
  return table;
}

std::optional<Placement> placement_in(const BindTable& table, const Machine& machine, std::uint32_t ranks) {
  const Slot unplaced(max_slots);
  Placement placement(ranks, unplaced);
  const HostIndex index(machine.hosts());
  for (const BindTable::HostRanks& entry : table.hosts) {
    const SlotRange slots = machine.slots_of_host(index.find(entry.host, {"the table of bindings"}));
    Slot slot(slots.begin);
    for (std::size_t i = 0; i < entry.ranks.size(); ++i, ++slot.value) {
      const std::vector<std::uint32_t>& cpus = table.layouts[entry.layout][i].cpus;
      while (slot.value < slots.end && machine.cpus(slot) != cpus && machine.cpus(slot, true) != cpus)
        ++slot.value;
      if (slot.value == slots.end || entry.ranks[i] >= ranks || placement[entry.ranks[i]] != unplaced)
        return std::nullopt;
      placement[entry.ranks[i]] = slot;
    }
  }
  return std::ranges::count(placement, unplaced) == 0 ? std::optional(placement) : std::nullopt;
}

}  // namespace rankfit
