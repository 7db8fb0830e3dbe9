#pragma once

#include <optional>

#include "profiler/collectors/cuda/cupti_types.hpp"
#include "profiler/collectors/cuda/totals.hpp"

// The program's side: the calls that launch, copy and wait. Nothing here takes a lock.
namespace rankfit::collectors::cuda {

cupti::Callback on_call;

void enable_calls(void* subscriber);

/// Of the call that started some work. Nothing if its phase does not count. The path is the root if a million
/// later calls have taken its place.
std::optional<Origin> origin_of(std::uint32_t correlation_id);

/// Whether the calling thread is one that gives the GPU its work, and is not waiting for it now. Before any
/// has, that is the main thread. A signal handler may ask.
bool could_feed_gpu(const Thread& thread);

}  // namespace rankfit::collectors::cuda
