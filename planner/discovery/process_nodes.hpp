#pragma once

#include <span>

#include "planner/discovery/processes.hpp"
#include "topology/machine_description.hpp"

namespace rankfit {

/// Gives each of the description's hosts the first node that has all the CPUs of its processes: the described
/// one, or this host or a node of the profile if they are of its kind. Any other is taken to have no levels.
void add_nodes_of(std::span<const Process> processes, const Profile& profile,
                  MachineDescription& description);

}  // namespace rankfit
