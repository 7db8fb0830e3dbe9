#include <fmt/ostream.h>

#include <algorithm>
#include <ostream>

#include "core/io/json_file.hpp"
#include "core/parameter.hpp"
#include "core/text.hpp"
#include "emitters/files/placement_builder.hpp"
#include "emitters/known_formats.hpp"

namespace rankfit {
namespace {

constexpr std::string_view format_name = "rankfit-placement";
constexpr int format_version = 1;

bool looks_like_json(std::string_view line) { return line.starts_with('{'); }

/// The value as JSON text; "null" if it is absent.
std::string field(const nlohmann::json& object, const char* key) {
  return object.contains(key) ? object[key].dump() : "null";
}

/// The cores count, since the slots of a host that has fewer than cores may be any of those.
Slot slot_of_entry(const nlohmann::json& entry, const Machine& machine, const HostIndex& hosts,
                   const Where& where) {
  constexpr std::string_view remedy = "give the machine that the placement was made for";
  if (!entry.contains("cores") || !entry.contains("host") || !entry["host"].is_string()) {
    const Slot slot(parse_number(field(entry, "slot"), 0, machine.slots() - 1, "slot", where));
    const bool host_differs = entry.contains("host") &&
                              (!entry["host"].is_string() ||
                               hosts.find(entry["host"].get<std::string>(), where) != machine.host_of(slot));
    if (host_differs || (entry.contains("cores") && entry["cores"] != nlohmann::json(machine.cores(slot))))
      throw InputError(where,
                       fmt::format("on this machine, slot {} is core {} of {}", slot.value,
                                   format_ranges(machine.cores(slot)), machine.host_name(slot)),
                       remedy);
    for (std::uint32_t host = 0; host <= machine.host_of(slot); ++host) {
      if (machine.hosts()[host].ranks.value_or(max_slots) < machine.slots_of_host(host).size())
        throw InputError(where, "a slot alone does not tell the core of a host that is not full",
                         "add the host and the cores");
    }
    return slot;
  }
  const std::uint32_t host = hosts.find(entry["host"].get<std::string>(), where);
  const SlotRange slots = machine.slots_of_host(host);
  const nlohmann::json& cores = entry["cores"];
  for (Slot slot(slots.begin); slot.value < slots.end && cores.is_array() && !cores.empty(); ++slot.value) {
    if (cores.front() == machine.core(slot).number && cores == nlohmann::json(machine.cores(slot)))
      return slot;
  }
  throw InputError(
      where, fmt::format("no slot of {} has the cores {}", machine.hosts()[host].name, quote(cores.dump())),
      remedy);
}

Placement read_json(LineReader& lines, const Machine& machine, std::uint32_t ranks) {
  const JsonFile file(lines, std::size_t{256} * max_ranks);
  const nlohmann::json& root = file.root();
  if (field(root, "format") != fmt::format("\"{}\"", format_name) || !root.contains("placement") ||
      !root["placement"].is_array()) {
    throw InputError(file.where("format"), "this JSON is not a placement",
                     fmt::format("give a file from 'rankfit map {} json'", Parameter::format));
  }
  parse_number(field(root, "version"), 1, format_version, "format version", file.where("version"));

  const HostIndex hosts(machine.hosts());
  PlacementBuilder builder(machine, ranks);
  std::size_t element = 0;
  for (const nlohmann::json& entry : root["placement"]) {
    const Where where = file.where("placement", element++);
    const Rank rank(parse_number(field(entry, "rank"), 0, ranks - 1, "rank", where));
    builder.assign(rank, slot_of_entry(entry, machine, hosts, where), where);
  }
  return std::move(builder).finish(lines.where());
}

/// One rank a line, so that a large placement is never held as a document.
void write_json(std::ostream& out, const Machine& machine, const Placement& placement) {
  fmt::print(out, R"({{"format":"{}","version":{},"ranks":{},"placement":[)", format_name, format_version,
             placement.size());
  for (std::size_t rank = 0; rank < placement.size(); ++rank) {
    const Slot slot = placement[rank];

    const nlohmann::ordered_json entry{{"rank", rank},
                                       {"slot", slot.value},
                                       {"host", machine.host_name(slot)},
                                       {"cores", machine.cores(slot)},
                                       {"cpus", machine.cpus(slot)}};
    out << (rank == 0 ? "\n" : ",\n") << entry;
  }
  out << "\n]}\n";
}

}  // namespace

constexpr Format json_format{"json", nullptr, looks_like_json, read_json, write_json, Format::Holds::cores};

}  // namespace rankfit
