#pragma once

#include <optional>
#include <span>

#include "emitters/line/launch_options.hpp"
#include "topology/machine.hpp"

namespace rankfit {

/// How a launcher gives ranks their hosts.
enum class Distribution {
  fill,           ///< Each host gets its slots' worth, one after the other.
  even,           ///< Each gets an equal block, as far as its slots allow.
  wrap_by_slots,  ///< Each gets its slots' worth, or else one rank, and then the list starts again.
  wrap_by_cores,  ///< The same, with a rank for each core in place of the one.
};

/// What a launcher does when it is told nothing.
struct DefaultPolicy {
  Distribution distribution;
  Binding binding;
  bool starts_on_own_host = false;
  bool binds = true;              // or else `binding` is only where unbound ranks are taken to run
  bool keeps_to_own_cpus = true;  // that the launcher itself was started on
  bool grants_cpus =
      false;  // a count of CPUs for each rank makes it choose a host's CPUs, and run other steps on the rest

  bool wraps_around() const {
    return distribution == Distribution::wrap_by_slots || distribution == Distribution::wrap_by_cores;
  }
};

/// The number of ranks that a line without one starts.
std::uint32_t default_rank_count(const Machine& machine, const DefaultPolicy& policy,
                                 const LaunchOptions& launch_options);

/// The host of each rank. Nothing if they do not fit into each host's `room` as the options ask.
std::optional<std::vector<std::uint32_t>> distribute(const Machine& machine,
                                                     std::span<const std::uint32_t> room, std::uint32_t ranks,
                                                     const DefaultPolicy& policy,
                                                     const LaunchOptions& launch_options);

/// Each host's slots, in the order in which a launcher with this binding uses them up.
std::vector<std::vector<Slot>> slots_in_binding_order(const Machine& machine, Binding binding);

/// Gives the ranks of each host, in their order, the slots that the launcher would.
Placement bound_by_launcher(const Machine& machine, std::span<const std::uint32_t> host_of_rank,
                            Binding binding);

std::vector<std::uint32_t> hosts_of(const Machine& machine, const Placement& placement);

}  // namespace rankfit
