#pragma once

#include "planner/identity/job_inputs.hpp"
#include "profiler/format/profile.hpp"

namespace rankfit {

/// The identity of a job that has run: `before` without what turned out to be its outputs, and with the other
/// files that it read.
Identity identity_after_run(const Identity& before, const InputFinder& finder,
                            std::span<const OpenedFile> opened, std::int64_t start_ns);

}  // namespace rankfit
