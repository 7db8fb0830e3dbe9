#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "core/gpu_traffic.hpp"
#include "profiler/format/schema.hpp"

namespace rankfit {

/// What one member of an NCCL communicator has counted. Peers and roots are positions in the communicator.
struct NcclCounts {
  struct Sends {
    std::uint32_t peer;
    Volume volume;
  };
  struct Calls {
    schema::NcclOperation operation;
    std::uint32_t root;
    Volume blocks;  // one member's bytes, and the number of calls
  };

  Rank rank;
  std::string communicator;
  std::uint32_t size;
  std::uint32_t position;
  std::string phase{};
  std::vector<Sends> sends{};
  std::vector<Calls> collectives{};  // of the whole communicator, as far as it has heard of them
};

/// No member knows who the others are, so their counts are joined afterwards.
class NcclTraffic {
 public:
  /// `source` is named in errors.
  NcclTraffic(std::vector<NcclCounts> counts, std::string source);

  /// Whether some traffic is left out, since the members of its communicator are not known.
  bool lacks_members() const;

  struct Choice {
    bool sends = true;
    bool collectives = true;
    std::function<bool(const std::string& phase)> includes = [](const std::string&) { return true; };
  };

  /// `hosts` has a number for each rank's host.
  Traffic added_to(Traffic traffic, std::span<const std::uint32_t> hosts, const Choice& choice) const;

 private:
  /// Null unless each position has one rank.
  const std::vector<Rank>* members_of(const NcclCounts& counts) const;

  std::vector<NcclCounts> counts_;
  std::string source_;
  std::map<std::string, std::vector<Rank>> members_;  // of the communicators that are whole
};

}  // namespace rankfit
