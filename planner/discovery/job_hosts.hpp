#pragma once

#include "emitters/job.hpp"
#include "topology/allocation/allocation.hpp"

namespace rankfit {

/// The hosts that a launch line names, with the slots that its launcher gives them. Nothing if it names none.
std::optional<std::vector<Host>> hosts_on_line(const Job& job, const std::optional<Allocation>& allocation);

}  // namespace rankfit
