#include "emitters/files/host_order.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <ostream>

#include "core/text.hpp"
#include "emitters/files/placement_builder.hpp"
#include "topology/allocation/host_list.hpp"

namespace rankfit {

Placement read_host_order(LineReader& lines, const Machine& machine, std::uint32_t ranks, Binding binding) {
  const HostIndex hosts(machine.hosts());
  std::vector<std::uint32_t> used(machine.hosts().size(), 0);
  PlacementBuilder builder(machine, ranks);
  while (const auto line = lines.next_uncommented()) {
    const Where where = lines.where();
    for (const std::string& item : expand_host_list(without_hydra_access(*line), where)) {
      const std::size_t mark = item.find_first_of("*:");
      const std::uint32_t host = hosts.find(item.substr(0, mark), where);
      const SlotRange slots = machine.slots_of_host(host);
      const std::uint32_t tasks =
          mark == std::string::npos ? 1 : parse_number(item.substr(mark + 1), 1, ranks, "task count", where);
      for (std::uint32_t task = 0; task < tasks; ++task) {
        const Rank rank = builder.next_rank(where);
        if (used[host] == slots.size()) {
          lines.fail(fmt::format("host {} gets more ranks than its {} slots", machine.hosts()[host].name,
                                 slots.size()),
                     "move some to another host");
        }
        builder.assign(rank, Slot(slots.begin + used[host]++), where);
      }
    }
  }
  return bound_by_launcher(machine, hosts_of(machine, std::move(builder).finish(lines.where())), binding);
}

std::string_view without_hydra_access(std::string_view line) {
  return line.substr(0, std::min(line.find(" ifhn="), line.find(" user=")));
}

void write_host_order(std::ostream& out, const Machine& machine, const Placement& placement) {
  for (const Slot slot : placement) out << machine.host_name(slot) << '\n';
}

std::vector<HostRun> host_runs(const Machine& machine, const Placement& placement) {
  std::vector<HostRun> runs;
  for (const Slot slot : placement) {
    if (runs.empty() || runs.back().host != machine.host_of(slot)) runs.push_back({machine.host_of(slot), 0});
    ++runs.back().ranks;
  }
  return runs;
}

std::string hosts_with_counts(const Machine& machine, const Placement& placement,
                              std::span<const std::uint32_t> order) {
  const std::vector<std::uint32_t> counts = machine.ranks_per_host(placement);
  std::vector<std::string> items;
  for (const std::uint32_t host : order) {
    if (counts[host] > 0) items.push_back(fmt::format("{}:{}", machine.hosts()[host].name, counts[host]));
  }
  return fmt::to_string(fmt::join(items, ","));
}

}  // namespace rankfit
