#pragma once

#include "emitters/formats.hpp"

namespace rankfit {

/// Reads the hosts of the ranks in order: names and lists, each perhaps with "*count" or ":count".
Placement read_host_order(LineReader& lines, const Machine& machine, std::uint32_t ranks, Binding binding);

/// A name for each rank.
void write_host_order(std::ostream& out, const Machine& machine, const Placement& placement);

/// Neighbouring ranks on one host.
struct HostRun {
  std::uint32_t host;
  std::uint32_t ranks;
};
std::vector<HostRun> host_runs(const Machine& machine, const Placement& placement);

/// "a:8,b:4": the hosts that have ranks, in this order, and how many.
std::string hosts_with_counts(const Machine& machine, const Placement& placement,
                              std::span<const std::uint32_t> order);

/// A line of a host file, up to any interface or user.
std::string_view without_hydra_access(std::string_view line);

}  // namespace rankfit
