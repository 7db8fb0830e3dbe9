#pragma once

#include <string>
#include <vector>

#include "planner/layout/job_layout.hpp"

namespace rankfit {

// A placement as files that the user gives to the launcher.

enum class Destination { file, stream };

Destination destination_of(const std::string& output);

/// Whether those files can say which cores the ranks get.
Delivery delivery_by_files(const JobLayout& layout, DeviceChoice devices, Destination destination);

/// Whether the layout's format has a launcher that can start its program.
bool can_launch(const JobLayout& layout);

struct PlacementFiles {
  /// Neither file is replaced until both are known to be good.
  void write(const JobLayout& layout, const Placement& placement) const;

  std::string path;
  std::string table_path;
  std::string table;        // for 'rankfit bind'; empty if none is needed, or if it is on the launch line
  std::string launch_line;  // or why there is none
};

PlacementFiles placement_files(const JobLayout& layout, const Placement& placement, DeviceChoice devices,
                               const std::string& output);

/// A placement that was read, on the slots that its format can name.
struct ReadPlacement {
  Machine machine;
  Placement placement;
  std::vector<std::string> notes{};
};

/// In the layout's format. A table beside a file of hosts gives their cores, if it still has the same ranks
/// on them.
ReadPlacement read_placement(LineReader& lines, const JobLayout& layout);

}  // namespace rankfit
