#include "topology/network/network_file.hpp"

#include <algorithm>
#include <filesystem>

#include "core/parameter.hpp"
#include "core/text.hpp"

namespace rankfit {
namespace {

bool starts_with_key(std::string_view line, std::string_view keys, std::string_view separators) {
  const auto fields = words(line, separators);
  return !fields.empty() && std::ranges::count(words(keys), lowercase(fields.front())) > 0;
}

bool starts_yaml(std::string_view line) {
  return line.starts_with('-') || line.starts_with('[') || line.starts_with("%YAML");
}

bool starts_slurm_topology(std::string_view line) {
  return starts_with_key(line, "switchname blockname blocksizes ringname include", " \t=");
}

bool starts_infiniband(std::string_view line) {
  // A record has its id in quotes, unlike a title such as "Switch layout".
  return is_infiniband_port(line) ||
         starts_with_key(line, "vendid devid sysimgguid switchguid caguid chassis non-chassis", " \t=") ||
         (starts_with_key(line, "switch ca hca", " \t=") && line.find('"') != std::string_view::npos);
}

bool starts_addresses(std::string_view line) {
  return line.find('.') != std::string_view::npos && line.find_first_of("={<") == std::string_view::npos &&
         (line.find_first_of(blanks) == std::string_view::npos || line.ends_with("node"));
}

bool starts_network(std::string_view line) {
  return starts_yaml(line) || starts_slurm_topology(line) || starts_infiniband(line) ||
         starts_addresses(line);
}

}  // namespace

Network read_network(LineReader& lines, const std::optional<std::string>& name) {
  lines.skip_titles(starts_network);
  const auto line = lines.next_uncommented();
  if (!line)
    throw InputError({lines.path()}, "the file describes no network",
                     fmt::format("give one that does, or '{} none'", Parameter::network));
  lines.put_back();
  if (starts_yaml(*line)) return read_slurm_yaml(lines, name);
  if (name)
    throw InputError({lines.path()}, "only a topology.yaml has named topologies",
                     "leave out " + quote(":" + *name));
  if (starts_slurm_topology(*line)) return read_slurm_topology(lines);
  if (starts_infiniband(*line)) return read_infiniband(lines);
  if (starts_addresses(*line)) return read_topology_addresses(lines);
  lines.fail(quote(*line) + " does not start a network",
             line->starts_with('{') ? fmt::format("give a machine file with {}", Parameter::machine)
                                    : "give Slurm's topology.conf or topology.yaml, or what 'scontrol show "
                                      "topology' or ibnetdiscover prints");
}

Network load_network(const std::string& path) {
  if (lowercase(path) == "none") return {};
  std::error_code ignored;
  const std::size_t colon = std::filesystem::exists(path, ignored) ? std::string::npos : path.rfind(':');
  LineReader lines(path.substr(0, colon));
  return read_network(lines,
                      colon == std::string::npos ? std::nullopt : std::optional(path.substr(colon + 1)));
}

}  // namespace rankfit
