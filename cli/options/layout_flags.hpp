#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/options/argument.hpp"
#include "planner/options.hpp"

namespace rankfit {

/// The flags that say how a job's ranks sit on the machine by default.
class LayoutFlags {
 public:
  std::vector<Argument> arguments();
  /// A launch line has no need to be told its launcher.
  std::vector<Argument> arguments_beside_a_line();

  PlanOptions parse(MachineOptions machine, SearchOptions search = {}) const;

 private:
  std::optional<std::string> launcher_;
  std::optional<std::string> cores_per_rank_;
};

/// Null if none is named.
const Format* parse_format(const std::optional<std::string>& name);

/// The flags that give each rank its devices.
std::vector<Argument> device_arguments(DeviceChoice& devices);

}  // namespace rankfit
