#pragma once

#include <span>
#include <vector>

#include "core/stretch.hpp"
#include "model/time_model.hpp"

namespace rankfit {

/// What the messages and collectives of a stretch ask of a machine under one placement, at its own speeds.
class Routes {
 public:
  enum class LinkType : std::uint8_t { nic, bus, assumed, given };

  struct Load {
    std::uint32_t link;
    float seconds;
  };

  /// For a collective, the rank's figures are those of its busiest member.
  struct Route {
    float copying = 0;  // seconds of the sender's own
    float local_latency = 0;
    float network_latency = 0;
    float rounds = 1;  // of messages that follow each other
    std::uint32_t first_load = 0;
    std::uint32_t load_count = 0;
  };

  /// Another placement on the same hosts.
  struct Other {
    const TimeModel& model;
    const Placement& placement;
  };

  /// The collectives that can be combined may take the routes that they have under another placement.
  Routes(const Stretch& stretch, const TimeModel& model, const Placement& placement,
         const Other* for_collectives = nullptr);

  /// On no machine at all: each message takes this path, and none shares it.
  Routes(const Stretch& stretch, TimeModel::Path path);

  std::span<const LinkType> link_types() const { return link_types_; }
  const Route& of_message(std::uint32_t message) const { return messages_[message]; }
  const Route& of_pattern(std::uint32_t pattern) const { return patterns_[pattern]; }
  std::span<const Load> loads_of(const Route& route) const {
    return std::span(loads_).subspan(route.first_load, route.load_count);
  }

 private:
  std::vector<LinkType> link_types_;
  std::vector<Route> messages_;
  std::vector<Route> patterns_;
  std::vector<Load> loads_;
};

}  // namespace rankfit
