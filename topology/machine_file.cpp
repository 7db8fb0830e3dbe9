#include "topology/machine_file.hpp"

#include <fmt/format.h>

#include <array>
#include <filesystem>

#include "core/json_file.hpp"
#include "core/text.hpp"

namespace rankfit {
namespace {

constexpr std::uint32_t newest_version = 1;
constexpr std::string_view format_name = "rankfit-machine";

/// One key's value.
struct Entry {
  const nlohmann::json& value;
  Where where;

  std::string text() const {
    if (value.is_string()) return value.get<std::string>();
    throw InputError(where, fmt::format("{} is not a string", quote(value.dump())),
                     "put the value in quotes");
  }

  /// A string or number as it is, or the elements of an array, joined.
  Setting list(char separator) const {
    std::string joined;
    for (const nlohmann::json& item : value.is_array() ? value : nlohmann::json::array({value})) {
      joined += (item.is_string() ? item.get<std::string>() : item.dump()) + separator;
    }
    if (!joined.empty()) joined.pop_back();
    return {joined, where};
  }

  /// A relative path starts at the machine file, so that the two can be moved together.
  std::string path() const { return std::filesystem::path(where.source).parent_path() / text(); }
};

void check_format(const Entry& entry, MachineDescription& /*unused*/) {
  if (lowercase(entry.text()) != format_name) {
    throw InputError(entry.where, fmt::format("this is a {} file, not a machine file", quote(entry.text())),
                     fmt::format("give a file whose format is '{}'", format_name));
  }
}

void check_version(const Entry& entry, MachineDescription& /*unused*/) {
  const std::uint32_t version = parse_number(entry.list(':').text, 1, max_distance, "version", entry.where);
  if (version > newest_version) {
    throw InputError(entry.where,
                     fmt::format("machine file version {} is newer than this rankfit reads", version),
                     "use a newer rankfit");
  }
}

void set_hosts(MachineDescription& machine, std::vector<Host> hosts, const Where& where) {
  if (machine.hosts) throw InputError(where, "'hosts' and 'hostfile' are both given", "keep one of them");
  machine.hosts = std::move(hosts);
}

struct Key {
  std::string_view name;
  void (*read)(const Entry& entry, MachineDescription& machine);
};

constexpr std::array keys{
    Key{"format", check_format},
    Key{"version", check_version},
    Key{"description", [](const Entry& entry, MachineDescription&) { entry.text(); }},
    Key{"hierarchy",
        [](const Entry& entry, MachineDescription& machine) { machine.hierarchy = entry.list(':'); }},
    Key{"distances",
        [](const Entry& entry, MachineDescription& machine) { machine.distances = entry.list(':'); }},
    Key{"node",
        [](const Entry& entry, MachineDescription& machine) {
          machine.node = {names_xml_file(entry.text()) ? entry.path() : entry.text(), entry.where};
        }},
    Key{"hosts",
        [](const Entry& entry, MachineDescription& machine) {
          for (const nlohmann::json& item : entry.value) Entry{item, entry.where}.text();
          set_hosts(machine, parse_hosts(entry.list(',').text, entry.where), entry.where);
        }},
    Key{"hostfile",
        [](const Entry& entry, MachineDescription& machine) {
          set_hosts(machine, read_hostfile(entry.path()), entry.where);
        }},
};

}  // namespace

MachineDescription read_machine_file(const std::string& path) {
  LineReader lines(path);
  const JsonFile file(lines);
  MachineDescription machine;
  // A foreign or newer file is named as such, not by the first of its keys that is unknown here.
  for (const bool identity_pass : {true, false}) {
    for (const auto& item : file.root().items()) {
      const std::string name = lowercase(item.key());
      if ((name == "format" || name == "version") != identity_pass) continue;
      const Entry entry{item.value(), file.where(item.key())};
      find_by_name(keys, item.key(), "key", entry.where).read(entry, machine);
    }
  }
  if (!machine.hierarchy && !machine.node) {
    throw InputError({path, 1}, "the file has neither 'node' nor 'hierarchy'",
                     "add one; see the examples in configs/");
  }
  return machine;
}

}  // namespace rankfit
