#pragma once

#include <optional>
#include <string>
#include <vector>

#include "topology/machine.hpp"

namespace rankfit {

inline constexpr std::size_t max_levels = 16;

/// The user's text for one property of the machine, from a flag or a machine file.
struct Setting {
  std::string text;
  Where where;
};

/// A machine as the user gave it. What is left out is taken from the present allocation or this host.
struct MachineDescription {
  std::optional<Setting> hierarchy;  // "8:2:4", innermost first; excludes `node`
  std::optional<Setting> node;
  std::optional<Setting> distances;        // "1:10:100", innermost first
  std::optional<Setting> distance_matrix;  // a file; excludes all of the above
  std::optional<std::vector<Host>> hosts;
  std::uint32_t cores_per_rank = 1;
};

Machine build_machine(const MachineDescription& description);

}  // namespace rankfit
