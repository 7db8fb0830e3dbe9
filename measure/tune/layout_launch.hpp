#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "emitters/line/launch_line.hpp"
#include "measure/tune/layout_space.hpp"
#include "planner/discovery/processes.hpp"
#include "topology/node/node.hpp"

namespace rankfit {

/// A command for a layout, and where it turns out to put the ranks.
struct LayoutLaunch {
  /// Whether the two would run alike.
  bool is_like(const LayoutLaunch& other) const;

  Command command;
  std::uint32_t threads = 1;  // 0 if OpenMP is left to count its CPUs
  bool binds_threads = false;
  std::vector<Process> processes{};  // none if the launcher could not be asked
};

/// Turns the user's launch line into that of any layout, on the hosts that it may use.
class LayoutLauncher {
 public:
  /// Asks the hosts for their cores. Throws InputError if the line cannot be tuned.
  explicit LayoutLauncher(Command typed);

  const LayoutSpace& space() const { return space_; }
  double node_memory_bytes() const { return node_memory_bytes_; }
  const std::vector<std::string>& notes() const { return notes_; }

  /// Whether the user says that the program has threads.
  bool passes_threads() const;

  /// As far as the line tells. Its placeholders are filled for that layout.
  const RankLayout& typed_layout() const { return typed_layout_; }
  LayoutLaunch as_typed() const;

  LayoutLaunch launch_for(const RankLayout& layout) const;

  /// Whether each rank has a block of its own, as wide as the layout says.
  bool is_bound_as_asked(const LayoutLaunch& launch, const RankLayout& layout) const;

  /// Some launchers count a host's cores from the first, whichever the job has.
  bool keeps_to_own_cpus(const LayoutLaunch& launch) const;

 private:
  Command filled(const RankLayout& layout) const;
  void find_nodes(const StartingJob& job, const LaunchOptions& line);

  Command typed_;
  bool knows_launcher_ = false;
  LayoutSpace space_;
  RankLayout typed_layout_;
  Node node_;                                                   // the smallest
  std::map<std::string, std::vector<std::uint32_t>> own_cpus_;  // by host, if those were asked
  std::optional<std::uint32_t> fewest_slots_;
  double node_memory_bytes_ = 0;
  std::vector<std::string> notes_;
};

}  // namespace rankfit
