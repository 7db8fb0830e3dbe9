#include "emitters/files/rankfile.hpp"

#include <fmt/ostream.h>

#include <algorithm>
#include <numeric>
#include <ostream>

#include "core/parameter.hpp"
#include "core/text.hpp"
#include "emitters/files/placement_builder.hpp"

namespace rankfit {
namespace {

using Numbers = std::vector<std::uint32_t>;

/// Reads "3", "0-3" or "*".
Numbers parse_range(std::string_view text, std::uint32_t count, std::string_view what, const Where& where) {
  std::uint32_t first = 0;
  std::uint32_t last = count - 1;
  if (text != "*") {
    const std::size_t dash = text.find('-', 1);
    first = parse_number(text.substr(0, dash), 0, count - 1, what, where);
    last = dash == std::string_view::npos
               ? first
               : parse_number(text.substr(dash + 1), first, count - 1, what, where);
  }
  Numbers numbers(last - first + 1);
  std::iota(numbers.begin(), numbers.end(), first);
  return numbers;
}

/// Reads a list of cores such as "0,4-5", or of packages and their cores such as "1:0-3".
Numbers parse_cores(std::string_view list, const Node& node, const Where& where) {
  Numbers cores;
  for (const std::string_view piece : split(list, ';')) {
    std::vector<Numbers> scopes{parse_range("*", node.cores.back().number + 1, "core", where)};
    for (std::string_view item : split(piece, ',')) {
      if (const std::size_t colon = item.find(':'); colon != std::string_view::npos) {
        scopes.clear();
        for (const std::uint32_t package :
             parse_range(item.substr(0, colon), node.cores.back().package + 1, "package", where)) {
          Numbers& scope = scopes.emplace_back();
          for (const Core& core : node.cores) {
            if (core.package == package) scope.push_back(core.number);
          }
          if (scope.empty()) scopes.pop_back();
        }
        item.remove_prefix(colon + 1);
      }
      for (const Numbers& scope : scopes) {
        for (const std::uint32_t i :
             parse_range(item, static_cast<std::uint32_t>(scope.size()), "core", where)) {
          cores.push_back(scope[i]);
        }
      }
    }
  }
  return cores;
}

/// One line of the file.
struct RankLine {
  Rank rank;
  std::vector<Slot> slots;  // those with a core that the line names
  std::size_t line;
};

RankLine parse_binding(std::string_view line, const Machine& machine, const HostIndex& hosts,
                       const Numbers& launch_order, std::uint32_t ranks, const Where& where) {
  const auto fields = words(line, " \t=");
  if (fields.size() < 5 || lowercase(fields[0]) != "rank" || !lowercase(fields[3]).starts_with("slot")) {
    throw InputError(where, fmt::format("{} is not a rankfile line", quote(line)),
                     "write 'rank N=HOST slot=CORES'");
  }
  RankLine binding{Rank(parse_number(fields[1], 0, ranks - 1, "rank", where)), {}, where.line};
  const auto last_host = static_cast<std::uint32_t>(machine.hosts().size() - 1);
  const std::uint32_t host =
      lowercase(fields[2]).starts_with("+n")
          ? launch_order[parse_number(fields[2].substr(2), 0, last_host, "relative host", where)]
          : hosts.find(fields[2].substr(fields[2].find('@') + 1), where);
  const std::string_view list = line.substr(fields[4].data() - line.data());
  const Numbers cores = parse_cores(list, machine.node_of(host), where);
  const SlotRange range = machine.slots_of_host(host);
  for (Slot slot(range.begin); slot.value < range.end; ++slot.value) {
    const auto in_slot = [&](std::uint32_t core) {
      return std::ranges::count(std::span(&machine.core(slot), machine.parts().cores_per_rank), core,
                                &Core::number) > 0;
    };
    if (std::ranges::any_of(cores, in_slot)) binding.slots.push_back(slot);
  }
  if (binding.slots.empty()) {
    throw InputError(where, fmt::format("no slot has the cores {}", quote(list)),
                     fmt::format("check {}", Parameter::cores_per_rank));
  }
  return binding;
}

}  // namespace

bool is_rankfile_line(std::string_view line) {
  const auto fields = words(line);
  return fields.size() > 1 && lowercase(fields.front()) == "rank";
}

void skip_rankfile_titles(LineReader& lines) {
  lines.skip_titles([](std::string_view line) {
    const auto fields = words(line, " \t=");
    return is_rankfile_line(line) && fields.size() > 1 && parse_digits(fields[1]).has_value();
  });
}

Placement read_rankfile(LineReader& lines, const Machine& machine, std::uint32_t ranks) {
  skip_rankfile_titles(lines);
  const HostIndex hosts(machine.hosts());
  const Numbers launch_order = machine.launch_order();
  std::vector<RankLine> bindings;
  while (const auto line = lines.next_uncommented()) {
    bindings.push_back(parse_binding(*line, machine, hosts, launch_order, ranks, lines.where()));
  }
  std::ranges::stable_sort(bindings, {}, [](const RankLine& binding) { return binding.slots.size(); });
  PlacementBuilder builder(machine, ranks);
  for (const RankLine& binding : bindings) {
    const auto free = std::ranges::find_if(binding.slots, [&](Slot slot) { return builder.is_free(slot); });
    builder.assign(binding.rank, free == binding.slots.end() ? binding.slots.front() : *free,
                   {lines.path(), binding.line});
  }
  return std::move(builder).finish(lines.where());
}

void write_rankfile(std::ostream& out, const Machine& machine, const Placement& placement) {
  write_rankfile_with(out, machine, placement, [&](Slot slot) { return machine.cores(slot); });
}

void write_rankfile_with(std::ostream& out, const Machine& machine, const Placement& placement,
                         const CoresOfSlot& cores) {
  // Open MPI 4 copies "HOST slot=CORES" into a buffer of this size, and aborts beyond it.
  constexpr std::size_t longest_binding = 63;
  for (const Slot slot : placement) {
    const std::string_view host = short_host_name(machine.host_name(slot));
    if (fmt::formatted_size("{} slot={}", host, format_ranges(cores(slot))) > longest_binding) {
      throw InputError(machine.hosts()[machine.host_of(slot)].where,
                       fmt::format("host name {} is too long for Open MPI's rankfile reader", quote(host)),
                       "use a shorter name for the host, or its address");
    }
  }
  for (std::size_t rank = 0; rank < placement.size(); ++rank) {
    fmt::print(out, "rank {}={} slot={}\n", rank, machine.host_name(placement[rank]),
               format_ranges(cores(placement[rank])));
  }
}

}  // namespace rankfit
