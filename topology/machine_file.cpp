#include "topology/machine_file.hpp"

#include <fmt/ostream.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>
#include <ostream>

#include "core/parameter.hpp"
#include "core/process/environment.hpp"
#include "core/text.hpp"
#include "topology/allocation/allocation.hpp"
#include "topology/allocation/host_list.hpp"
#include "topology/network/network_file.hpp"
#include "topology/network/network_json.hpp"
#include "topology/node/hwloc_node.hpp"
#include "topology/node/node_json.hpp"

namespace rankfit {
namespace {

constexpr std::uint32_t newest_version = 2;
constexpr std::string_view format_name = "rankfit-machine";
constexpr std::string_view machine_keys =
    "description hierarchy distances node node_types network hosts hostfile default_hosts bandwidth latency";

/// A foreign or newer file is named as such, not by the first of its keys that is unknown here.
void check_identity(const JsonEntry& root) {
  if (const auto format = root.find("format"); format && lowercase(format->text()) != format_name) {
    throw InputError(format->where(),
                     fmt::format("this is a {} file, not a machine file", quote(format->text())),
                     fmt::format("give a file whose format is '{}'", format_name));
  }
  const std::optional<JsonEntry> version = root.find("version");
  if (version && version->number(1, max_distance, "version") > newest_version) {
    throw InputError(
        version->where(),
        fmt::format("machine file version {} is newer than this rankfit reads", version->joined(':')),
        "use a newer rankfit");
  }
}

Node node_in(const JsonEntry& entry) {
  if (entry.json().is_object()) return node_from_json(entry);
  return load_node(names_xml_file(entry.text()) ? entry.path() : entry.text(), entry.where());
}

std::vector<Host> hosts_in(const JsonEntry& entry) {
  for (const JsonEntry& item : entry.elements()) item.text();
  return parse_hosts(entry.joined(','), entry.where());
}

std::optional<JsonEntry> chosen_partition(const JsonEntry& root, const std::optional<std::string>& wanted) {
  const std::optional<JsonEntry> partitions = root.find("partitions");
  std::vector<std::string> names;
  if (partitions) {
    for (const auto& partition : partitions->members()) {
      partition.second.require_keys(machine_keys);
      names.push_back(partition.first);
    }
  }
  const auto named = [&](const std::string& name, const Where& where) {
    if (std::optional<JsonEntry> partition = partitions ? partitions->find(name) : std::nullopt)
      return partition;
    throw InputError(where, "there is no partition " + quote(name),
                     names.empty() ? "describe it under 'partitions'"
                                   : printable(fmt::format("use one of: {}", fmt::join(names, " "))));
  };
  if (wanted) return named(*wanted, root.where());
  // A job in a partition that the file lacks gets only what holds for all.
  if (partitions && !present_partition().empty()) return partitions->find(present_partition());
  const std::optional<JsonEntry> default_node = root.find("default_partition");
  return default_node ? named(default_node->text(), default_node->where()) : std::nullopt;
}

/// The file's keys, of which those of a partition replace the others.
class Layers {
 public:
  Layers(JsonEntry root, std::optional<JsonEntry> partition)
      : root_(std::move(root)), partition_(std::move(partition)) {}

  /// A partition that has the `rival` key does not inherit this one.
  std::optional<JsonEntry> find(std::string_view key, std::string_view rival = "") const {
    if (partition_ && (partition_->find(key) || partition_->find(rival))) return partition_->find(key);
    return root_.find(key);
  }

  /// The members of an object, and then those of the partition's own.
  std::vector<std::pair<std::string, JsonEntry>> members_of(std::string_view key) const {
    std::vector<std::pair<std::string, JsonEntry>> members;
    for (const auto& entry : {root_.find(key), partition_ ? partition_->find(key) : std::nullopt}) {
      if (entry) std::ranges::copy(entry->members(), std::back_inserter(members));
    }
    return members;
  }

 private:
  JsonEntry root_;
  std::optional<JsonEntry> partition_;
};

/// One key, or one element of a long list, on each line.
void write_lines(std::ostream& out, const nlohmann::ordered_json& value, std::size_t indent) {
  const auto flat = [](const nlohmann::ordered_json& json) {
    return json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  };
  constexpr std::size_t widest = 100;
  if (!value.is_structured() || (indent > 0 && flat(value).size() < widest) ||
      (value.is_array() && !value.front().is_structured())) {
    out << flat(value);
    return;
  }
  out << (value.is_object() ? '{' : '[');
  for (auto item = value.begin(); item != value.end(); ++item) {
    fmt::print(out, "{}\n{:{}}{}", item == value.begin() ? "" : ",", "", indent + 2,
               value.is_object() ? flat(item.key()) + ": " : "");
    write_lines(out, *item, indent + 2);
  }
  fmt::print(out, "\n{:{}}{}", "", indent, value.is_object() ? '}' : ']');
}

std::string hosts_with_slots(const std::vector<Host>& hosts) {
  std::vector<std::string> runs;
  for (auto first = hosts.begin(); first != hosts.end();) {
    const auto end =
        std::find_if(first, hosts.end(), [&](const Host& host) { return host.slots != first->slots; });
    const std::string list = compress_host_list(names_of({first, end}));
    // The count goes after each item of the list, and commas inside brackets do not end one.
    std::string text;
    bool is_in_brackets = false;
    for (const char letter : list + ",") {
      is_in_brackets = letter == '[' || (is_in_brackets && letter != ']');
      text += letter == ',' && !is_in_brackets && first->slots ? fmt::format(":{},", *first->slots)
                                                               : std::string(1, letter);
    }
    text.pop_back();
    runs.push_back(text);
    first = end;
  }
  return fmt::to_string(fmt::join(runs, ","));
}

}  // namespace

MachineDescription read_machine_file(const std::string& path, const std::optional<std::string>& partition) {
  LineReader lines(path);
  const JsonFile file(lines);
  const JsonEntry root(file);
  check_identity(root);
  root.require_keys(fmt::format("format version {} partitions default_partition", machine_keys));
  const Layers keys(root, chosen_partition(root, partition));

  MachineDescription machine;
  if (const auto entry = keys.find("description")) entry->text();
  if (const auto entry = keys.find("hierarchy", "node"))
    machine.hierarchy = parse_hierarchy(entry->joined(':'), entry->where());
  if (const auto entry = keys.find("distances"))
    machine.distances = parse_distances(entry->joined(':'), entry->where());
  if (const auto entry = keys.find("node", "hierarchy")) machine.nodes.set_default(node_in(*entry));
  if (const auto entry = keys.find("hosts", "hostfile")) machine.hosts = hosts_in(*entry);
  if (const auto entry = keys.find("hostfile", "hosts")) {
    if (machine.hosts)
      throw InputError(entry->where(), "'hosts' and 'hostfile' are both given", "keep one of them");
    machine.hosts = read_hostfile(entry->path());
  }
  if (const auto entry = machine.hosts ? std::nullopt : keys.find("default_hosts")) {
    machine.hosts = hosts_in(*entry);
    machine.has_default_hosts = true;
  }
  const std::optional<JsonEntry> types = keys.find("node_types", "hierarchy");
  for (const JsonEntry& type : types ? types->elements() : std::vector<JsonEntry>()) {
    type.require_keys("hosts node");
    machine.nodes.set(names_of(hosts_in(type.at("hosts"))), node_in(type.at("node")));
  }
  if (const auto entry = keys.find("network", "hierarchy")) {
    machine.network = entry->json().is_object()
                          ? network_from_json(*entry, names_of(machine.hosts.value_or(std::vector<Host>())))
                          : load_network(lowercase(entry->text()) == "none" ? "none" : entry->path());
  }
  for (const auto& [name, value] : keys.members_of("bandwidth"))
    machine.speeds.read_bandwidth(name, value.joined(' '), value.where());
  for (const auto& [name, value] : keys.members_of("latency"))
    machine.speeds.read_latency(name, value.joined(' '), value.where());
  if (!machine.hierarchy && machine.nodes.empty() && !machine.network && machine.speeds.empty() &&
      !root.find("partitions")) {
    throw InputError({path, 1}, "the file has neither 'node' nor 'hierarchy' nor 'network'",
                     "add one; see the examples in configs/");
  }
  machine.origins = {
      machine.hosts ? path : "", machine.nodes.empty() ? "" : path, machine.network ? path : "", {}};
  return machine;
}

void write_machine_file(std::ostream& out, const MachineDescription& description) {
  if (description.distance_matrix)
    throw InputError(description.distance_matrix->where, "a machine file cannot hold a distance matrix",
                     fmt::format("keep giving it with {}", Parameter::distance_matrix));
  nlohmann::ordered_json json{{"format", format_name}, {"version", newest_version}};
  if (description.hosts)
    json[description.has_default_hosts ? "default_hosts" : "hosts"] = hosts_with_slots(*description.hosts);
  if (description.hierarchy) json["hierarchy"] = fmt::to_string(fmt::join(description.hierarchy->value, ":"));
  if (description.distances) json["distances"] = fmt::to_string(fmt::join(description.distances->value, ":"));
  if (const Node* node = description.nodes.default_node()) json["node"] = node_to_json(*node);
  for (const auto& [node, hosts] : description.nodes.exceptions())
    json["node_types"].push_back({{"hosts", compress_host_list(hosts)}, {"node", node_to_json(*node)}});
  if (description.network) json["network"] = network_to_json(*description.network);
  for (const auto& [name, rate] : description.speeds.bandwidths)
    json["bandwidth"][name] = bandwidth_text(rate);
  for (const auto& [name, time] : description.speeds.latencies)
    json["latency"][name] = duration_text(time, 4);
  write_lines(out, json, 0);
  out << '\n';
}

std::optional<std::string> site_machine_file() {
  const std::string named(environment("RANKFIT_MACHINE"));
  if (!named.empty()) return lowercase(named) == "none" ? std::nullopt : std::optional(named);
  const std::filesystem::path installed = install_prefix() / "etc/rankfit/machine.json";
  std::error_code ignored;
  return std::filesystem::exists(installed, ignored) ? std::optional(installed.string()) : std::nullopt;
}

}  // namespace rankfit
