#pragma once

#include <string>
#include <vector>

#include "analysis/run_data.hpp"

// What the CUDA collector has found. Counts and bytes are summed over the ranks, and times are the mean of
// those that used a GPU.
namespace rankfit {

struct GpuGroupTotals {
  double bytes_per_second(std::size_t ranks) const {
    return seconds > 0 ? static_cast<double>(bytes) / (seconds * static_cast<double>(ranks)) : 0;
  }

  schema::GpuWork work;
  std::string name;
  CallTree::Node node = CallTree::root;  // its heaviest path
  std::uint64_t count = 0;
  std::uint64_t bytes = 0;
  double seconds = 0;
};

/// Each list has the longest first.
struct GpuSummary {
  std::size_t ranks = 0;
  double seconds = 0;       // of the run
  double busy_seconds = 0;  // with work on a rank's GPU, of any rank that shares it
  double idle_seconds = 0;  // the rest, without what a rank that was cut off has not reported
  double unshared = 1;      // of the time of a kernel or a copy, since those of several streams overlap
  std::vector<GpuGroupTotals> kernels;  // by name
  std::vector<GpuGroupTotals> lines;    // the kernels by the line that launched them; named after its longest
  std::vector<GpuGroupTotals> copies;   // by kind and line, with the memsets
  std::vector<GpuGroupTotals> waits;    // of the CPU, by function and line
  std::vector<GpuGroupTotals> idle;     // by the line that the CPU ran meanwhile
};

/// Nothing if no rank was seen to use CUDA.
std::optional<GpuSummary> summarise_gpus(const RunData& run);

/// The kernel, the kind of copy, or the function that the CPU was in.
std::string title_of(const CallTree& tree, const GpuGroupTotals& group);

bool is_copy(schema::GpuWork work);

}  // namespace rankfit
