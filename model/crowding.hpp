#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "core/rank_load.hpp"

// Busy threads that took turns on too few CPUs. The loads must have been read with their threads.
namespace rankfit {

/// Ascending, from a profile's "0-3,8".
std::vector<std::uint32_t> recorded_cpus(const std::string& text);

/// The threads that did a good share of the rank's work, with their times over the whole run. A rank whose
/// threads are not known counts as one.
std::vector<ThreadLoad> busy_threads(const RankLoad& load);

/// The busy threads that may run only on some CPUs of a host.
struct Crowd {
  std::string host;
  std::string cpus;
  std::size_t cpu_count = 0;
  std::size_t used_cpus = 0;  // of the whole host, at most
  std::uint64_t node_kind = 0;
  std::size_t threads = 0;
  std::set<std::uint32_t> ranks{};
  double cpu_seconds = 0;
  double longest = 0;  // the CPU time of its busiest thread
};

std::vector<Crowd> find_crowds(std::span<const RankLoad> loads);

/// How many CPUs each kind of node has, from a profile's descriptions of them.
std::map<std::uint64_t, std::size_t> cpu_counts_by_kind(const std::map<std::uint64_t, std::string>& node_xml);

}  // namespace rankfit
