#pragma once

#include "planner/layout/job_layout.hpp"

namespace rankfit {

/// All that a placement for this job must respect: what the user asks for, what the profile shows, and what
/// the way of its delivery allows.
Constraints constraints_for(const JobLayout& layout, const PlanOptions& options);

}  // namespace rankfit
