#pragma once

#include <span>

#include "core/mpi_library.hpp"
#include "profiler/format/events/rank_events.hpp"

namespace rankfit {

/// The spans of time that all the ranks have recorded. Empty if there is none.
RunSample shared_stretches(std::span<const RankEvents> records, std::uint32_t ranks,
                           const MpiLibrary& library);

}  // namespace rankfit
