#pragma once

#include <sys/types.h>

#include <cstdint>
#include <vector>

namespace rankfit {

/// A process or a thread of this host, as /proc shows it.
struct Task {
  /// Whether it runs, or has done so for a good part of its life and has not ended.
  bool is_busy() const;
  /// Whether it has yet to end. Another that has got its number does not count.
  bool is_alive() const;

  pid_t id = 0;
  pid_t parent = 0;
  char state = 0;
  std::uint64_t cpu_ticks = 0;
  std::uint64_t start_ticks = 0;
};

/// Without the kernel's own.
std::vector<Task> process_table();

std::vector<Task> threads_of_process(pid_t process);

std::vector<Task> descendants_of(pid_t process);

}  // namespace rankfit
