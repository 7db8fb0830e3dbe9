#pragma once

#include "emitters/default_placement.hpp"
#include "topology/allocation/allocation.hpp"

namespace rankfit {

/// The hosts that a launch line names, with the slots that its launcher gives them.
std::vector<Host> hosts_on_line(const LaunchOptions& launch_options, const DefaultPolicy& policy,
                                const std::optional<Allocation>& allocation);

}  // namespace rankfit
