#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "planner/layout/job_layout.hpp"

namespace rankfit {

// Whether 'rankfit run' can give a job a placement. Each function returns why not, if so.

std::optional<std::string> launcher_obstacle(const Job& job);

/// To the launcher's own way of reordering.
std::optional<std::string> reordering_obstacle(const LaunchOptions& line);

/// To cores of our choice. `forces` overrides the user's own choices.
std::optional<std::string> line_obstacle(const LaunchOptions& line, bool forces);

std::optional<std::string> program_obstacle(const StartingJob& job, const LaunchOptions& line);

std::optional<std::string> profile_obstacle(const Profile& profile);

std::optional<std::string> allocation_obstacle(const StartingJob& job, const LaunchOptions& line,
                                               std::uint32_t hosts);

/// Slurm and Flux keep a job to its CPUs. Other batch systems may only count them, and leave the rest to
/// others. Each host has the number of its node.
std::optional<std::string> shared_host_obstacle(std::span<const Host> hosts, std::span<const Node> nodes);

/// One that `forces` overrides too.
std::optional<std::string> layout_obstacle(const JobLayout& layout);

/// Those of the hosts and the cores that a profile can tell of in advance.
std::optional<std::string> foreseeable_obstacle(const JobLayout& recorded, const MachineOptions& machine,
                                                Delivery delivery);

}  // namespace rankfit
