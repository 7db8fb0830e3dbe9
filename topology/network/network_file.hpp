#pragma once

#include <optional>
#include <string>

#include "core/io/line_reader.hpp"
#include "topology/network/network.hpp"

namespace rankfit {

/// Reads any of the formats below, which it tells apart by their first line. `name` picks one of the several
/// topologies of a topology.yaml.
Network read_network(LineReader& lines, const std::optional<std::string>& name = std::nullopt);

/// The same for a path, which may end in ":NAME". "none" stands for equidistant hosts.
Network load_network(const std::string& path);

/// Slurm's topology.conf, or what 'scontrol show topology' prints.
Network read_slurm_topology(LineReader& lines);

Network read_slurm_yaml(LineReader& lines, const std::optional<std::string>& name);

/// A value of SLURM_TOPOLOGY_ADDR on each line, which that of SLURM_TOPOLOGY_ADDR_PATTERN may follow.
Network read_topology_addresses(LineReader& lines);

/// What ibnetdiscover prints, or the same as ibsim reads it.
Network read_infiniband(LineReader& lines);
/// A line of 'ibnetdiscover -p'.
bool is_infiniband_port(std::string_view line);

}  // namespace rankfit
