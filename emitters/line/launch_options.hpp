#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "emitters/line/launch_line.hpp"

namespace rankfit {

/// How a launcher gives a host's ranks their slots.
enum class Binding {
  by_core,           ///< In order.
  by_memory_domain,  ///< One to each in turn.
  by_package,
  spread,  ///< In order, with the spare cores between them.
};

/// What a launch line, and the variables and files that its launcher reads, say about placement.
struct LaunchOptions {
  /// Adds up the ranks of the line's programs, and takes note of each option as its launcher's table says.
  void read(const LaunchLine& line);
  void read(const Option& option);

  bool names_hosts() const { return !host_list.empty() || !host_file.empty(); }

  /// Each keeps the first that it is told of.
  void note_conflict(const std::string& choice);
  void note_obstacle(const std::string& reason);

  /// Whether the host file can be read without taking it from the launcher, as a pipe cannot.
  bool can_read_host_file();

  /// The number in the text. Anything else is an obstacle.
  std::optional<std::uint32_t> count_in(std::string_view text);

  std::optional<std::uint32_t> ranks;
  std::string host_list;
  std::string host_file;
  std::optional<std::uint32_t> slots_of_bare_host;  // for a host that the list gives no count
  std::optional<std::uint32_t> hosts_wanted;
  std::optional<std::uint32_t> ranks_per_host;
  std::optional<std::uint32_t> ranks_per_package;
  std::optional<std::uint32_t> ranks_per_memory_domain;
  bool is_cyclic = false;
  bool oversubscribes = false;

  std::optional<Binding> binding;
  std::optional<std::uint32_t> cores_per_rank;
  std::optional<std::uint32_t> cpus_per_rank;  // hardware threads
  std::uint32_t threads = 0;                   // that a rank may run, if there is room
  bool one_thread_per_core = false;

  std::string folder;      // in which the ranks start
  std::string input_file;  // that the launcher gives them as their standard input

  Command mapping_options;           // that move ranks away from the launcher's default
  std::vector<Option> site_options;  // that the launcher's settings files stand for
  std::string conflict;              // a choice of the user's that our cores would override
  std::string cpu_limit;             // one that keeps the whole job to some CPUs
  std::string binder;                // a program before the ranks' own that binds them again
  std::string own_order;             // one that even another order of the ranks would
  std::string cpu_distribution;      // how srun is to deal out the CPUs of a node
  std::string numbered_streams;      // an option by which input or output follows the launcher's ranks
  std::string obstacle;              // why this line cannot be rewritten for a placement
};

/// What the options of many launchers do.
namespace effects {

template <std::optional<std::uint32_t> LaunchOptions::*member>
void count(const Option& option, LaunchOptions& options) {
  options.*member = options.count_in(option.value());
}

template <std::string LaunchOptions::*member>
void text(const Option& option, LaunchOptions& options) {
  options.*member = option.value();
}

/// It moves ranks away from the launcher's default.
OptionEffect mapping;
/// It is a choice of the user's that our cores would override.
OptionEffect conflict;
/// It keeps the whole job to some CPUs.
OptionEffect cpu_limit;
/// Even the launcher's own way to reorder would.
OptionEffect own_order;
/// Input or output follows the launcher's ranks.
OptionEffect numbered_streams;
/// The same unless the value is one file, rank 0, or all ranks alike.
OptionEffect stream_target;
/// It cannot be combined with a placement.
OptionEffect obstacle;

}  // namespace effects

}  // namespace rankfit
