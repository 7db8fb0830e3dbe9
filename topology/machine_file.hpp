#pragma once

#include <string>

#include "topology/machine_description.hpp"

namespace rankfit {

/// Reads a JSON machine file, as described in docs/machines.md.
MachineDescription read_machine_file(const std::string& path);

}  // namespace rankfit
