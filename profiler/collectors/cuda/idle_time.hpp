#pragma once

#include <cstdint>
#include <span>

#include "profiler/collectors/common/collector.hpp"

// The time for which none of the rank's work ran on a GPU is blamed on the CPU samples that fall into it. The
// GPU's records come late, so the samples wait for them.
namespace rankfit::collectors::cuda {

struct Interval {
  std::int64_t begin;
  std::int64_t end;
};

/// From the sampling's signal handler.
void note_sample(const Thread& thread, std::int64_t time, std::int64_t nanoseconds, Path path);

/// Until CUDA has started, all samples are of an idle GPU.
void expect_gpu_work();

/// One thread at a time may call these two. The intervals are in the order of their starts.
void note_busy(std::span<const Interval> intervals);
void blame_all_samples();

/// For which any work ran.
std::int64_t busy_ns();

/// Since the end of the last work that CUPTI has reported.
std::int64_t unreported_ns();

}  // namespace rankfit::collectors::cuda
