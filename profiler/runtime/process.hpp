#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace rankfit::runtime {

std::string host_name();

/// The CPUs that the calling thread may run on, as in "0-3,8".
std::string allowed_cpus();

std::vector<std::string> command_line();

/// Tells the ranks of one launch from those of another, as far as the launcher's variables do.
std::string launch_name();

/// Whether the first of these variables that is set is 0, or none is set.
bool is_first_by(std::initializer_list<const char*> variables);

/// What the process has used since it began.
struct Usage {
  static Usage now();

  std::int64_t wall_ns;
  std::int64_t user_ns;
  std::int64_t system_ns;
  std::int64_t peak_memory_bytes;
  std::int64_t minor_faults;
  std::int64_t major_faults;
  std::int64_t voluntary_switches;
  std::int64_t involuntary_switches;
};

}  // namespace rankfit::runtime
