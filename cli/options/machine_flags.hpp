#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/options/argument.hpp"
#include "planner/options.hpp"

namespace rankfit {

/// The flags that say where a job will run.
class MachineFlags {
 public:
  std::vector<Argument> arguments();

  /// Reads the files of the node, the network and the hosts too.
  MachineOptions parse() const;

  /// The files that the flags may name.
  std::vector<std::optional<std::string>> files() const {
    return {machine_file_, hostfile_, node_, distance_matrix_, network_, gpu_topology_};
  }

  bool names_hosts() const { return hosts_ || hostfile_; }

 private:
  std::optional<std::string> machine_file_;
  std::optional<std::string> partition_;
  std::optional<std::string> hierarchy_;
  std::optional<std::string> distances_;
  std::optional<std::string> distance_matrix_;
  std::optional<std::string> bandwidth_;
  std::optional<std::string> latency_;
  std::optional<std::string> node_;
  std::optional<std::string> gpu_topology_;
  std::optional<std::string> network_;
  std::optional<std::string> hosts_;
  std::optional<std::string> hostfile_;
};

}  // namespace rankfit
