#pragma once

#include <functional>
#include <string>

#include "emitters/job.hpp"
#include "profiler/format/profile.hpp"
#include "topology/allocation/allocation.hpp"
#include "topology/machine_description.hpp"

namespace rankfit {

/// What can tell about the parts of a machine that its description leaves out.
struct DiscoveryInputs {
  const Profile& profile;

  const std::optional<Allocation>& allocation;
  const StartingJob* job = nullptr;  // that is about to be bound to these nodes, if any
  bool nodes_are_given = false;      // and so are checked only where a job could fail by them
  bool needs_devices = false;        // which a profile's node lacks
  bool may_reach_hosts = true;       // through the job's own launcher
};

/// Adds a node for each of the description's hosts and, in a Slurm job, the network. It asks the hosts
/// themselves unless they are evidently whole and like a node that is known.
void discover(MachineDescription& description, const DiscoveryInputs& inputs);

/// Whether Slurm tells each process the switches above its host.
bool ranks_know_their_switches();

/// For hosts of the present Slurm job, unless they have a network already. `addresses` gives their
/// SLURM_TOPOLOGY_ADDR, if scontrol does not tell.
void add_slurm_network(MachineDescription& description, const std::function<std::string()>& addresses);

}  // namespace rankfit
