#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "profiler/parts/node_kind.hpp"

namespace rankfit::runtime {

using parts::node_kind;
using parts::read_start;

/// Empty if it is not set.
std::string environment(const char* name);

std::string host_name();

/// The libraries in LD_PRELOAD, as two such lists.
struct SplitPreload {
  std::string ours;
  std::string others;
};
SplitPreload split_preload();

/// Takes our libraries out of LD_PRELOAD, so that the programs which this one starts run as they would alone.
void keep_preload_from_children();

bool has_thread_sanitizer();
bool has_children();

/// Gives the calling thread a table of descriptors of its own, with only these in it, so that its files never
/// take a number that the program expects to get.
void keep_only_descriptors(const std::set<int>& kept);

/// The path of a file in the folder of this library.
std::string beside_runtime(std::string_view name);

/// The kernel's number of the calling thread.
int thread_id();

/// Copies from an address that may be none.
bool copy_from(const void* address, void* copy, std::size_t size);

/// The text at an address that may be none; nothing unless it is a short, printable C string.
std::optional<std::string> text_at(const char* address);

/// "0-3,8".
std::string cpu_ranges(const std::set<int>& cpus);

/// The CPUs that a thread may run on; 0 is the calling thread.
std::set<int> allowed_cpus(int thread = 0);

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
  std::int64_t cpu_wait_ns;  // of the main thread; 0 if the kernel does not count it
};

}  // namespace rankfit::runtime
