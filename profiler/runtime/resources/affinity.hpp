#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>

namespace rankfit::runtime {

/// Where a rank's threads ran and where its memory lies, from looks at /proc now and then.
class AffinityTracker {
 public:
  /// Between its first and last samples, little is read of a thread that has not run, as most of MPI's own do
  /// not.
  void sample_threads(bool is_last);
  void sample_memory();

  /// Without the profiler's own threads.
  std::string records(int rank) const;

 private:
  struct Thread {
    std::string name;
    std::set<int> seen_on;
    std::string allowed;
    std::uint64_t cpu_ns = 0;
    // Not every kernel counts these.
    std::optional<std::uint64_t> cpu_wait_ns;
    std::optional<std::uint64_t> migrations;
  };

  void sample_thread(int id, bool is_last);

  std::map<int, Thread> threads_;
  std::map<int, std::uint64_t> bytes_by_numa_node_;
  std::uint64_t pages_at_last_sample_ = 0;
};

/// Says so if OpenMP is told to start more threads than this rank has CPUs.
void warn_of_stacked_threads();

}  // namespace rankfit::runtime
