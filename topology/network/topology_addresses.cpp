#include <fmt/format.h>

#include <map>
#include <set>

#include "core/text.hpp"
#include "topology/allocation/host_list.hpp"
#include "topology/network/network_file.hpp"

namespace rankfit {
namespace {

/// The levels of an address, from the top. A piece that starts with a number belongs to the name before it,
/// as in "switch.1.2", unless the pattern says that each piece is a level.
std::vector<std::string> levels_of(std::string_view address, std::string_view pattern, const Where& where) {
  const auto pieces = split(address, '.');
  const std::size_t expected = pattern.empty() ? 0 : split(pattern, '.').size();
  std::vector<std::string> levels;
  for (const std::string_view piece : pieces) {
    if (pieces.size() != expected && !levels.empty() && (parse_digits(piece) || piece.starts_with('['))) {
      levels.back().append(".").append(piece);
    } else {
      levels.emplace_back(piece);
    }
  }
  if (levels.size() < 2 || levels.back().empty() || (expected > 0 && levels.size() != expected)) {
    throw InputError(where, fmt::format("{} cannot be split into switches and a node", quote(address)),
                     "give what 'scontrol show topology' prints instead");
  }
  return levels;
}

}  // namespace

Network read_topology_addresses(LineReader& lines) {
  struct Below {
    std::set<std::string> hosts;
    std::set<std::string> switches;
    Where where;
  };
  std::map<std::string, Below> below;
  std::size_t links = 0;
  while (const auto line = lines.next_uncommented()) {
    const auto fields = words(*line);
    std::vector<std::string> levels =
        levels_of(fields.front(), fields.size() > 1 ? fields[1] : "", lines.where());
    std::vector<std::string> lower{levels.back()};
    levels.pop_back();
    // Slurm leaves a level empty where this node has no switch.
    std::erase(levels, "");
    for (auto level = levels.rbegin(); level != levels.rend(); ++level) {
      const std::vector<std::string> names = expand_host_list(*level, lines.where());
      constexpr std::size_t most_between_two_levels = 1 << 18;  // of one address
      if (names.size() * lower.size() > most_between_two_levels ||
          (links += names.size() * lower.size()) > 16 * max_links || below.size() > max_switches)
        lines.fail("the addresses name too many links", "give topology.conf instead");
      for (const std::string& name : names) {
        Below& entry = below.try_emplace(name, Below{{}, {}, lines.where()}).first->second;
        (level == levels.rbegin() ? entry.hosts : entry.switches).insert(lower.begin(), lower.end());
      }
      lower = names;
    }
  }
  SwitchList list;
  bool has_one_level = true;
  for (const auto& [name, entry] : below) {
    list.add(name, {entry.hosts.begin(), entry.hosts.end()}, {entry.switches.begin(), entry.switches.end()},
             entry.where);
    has_one_level = has_one_level && entry.switches.empty();
  }
  if (has_one_level) list.join_blocks({}, lines.where());  // the addresses of blocks name nothing above them
  return std::move(list).finish(lines.path());
}

}  // namespace rankfit
