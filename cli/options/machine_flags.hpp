#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/subcommand.hpp"
#include "emitters/job.hpp"
#include "profiler/format/profile.hpp"
#include "topology/allocation/allocation.hpp"
#include "topology/machine_description.hpp"

namespace rankfit {

/// The flags that say where a job will run.
class MachineOptions {
 public:
  /// The command's own arguments, and then these.
  std::vector<Argument> after(std::vector<Argument> own);

  /// Flags replace what the machine file says, or else the site's. The rest is found out.
  MachineDescription description(const Profile& profile, const Job& job) const;

  /// The files that the flags may name.
  std::vector<std::optional<std::string>> files() const {
    return {machine_file_, hostfile_, node_, distance_matrix_, network_};
  }

  bool is_described() const {
    return machine_file_ || partition_ || hierarchy_ || distances_ || distance_matrix_ || bandwidth_ ||
           latency_ || node_ || network_ || names_hosts();
  }
  bool names_hosts() const { return hosts_ || hostfile_; }

  bool uses_site = true;
  bool needs_devices = false;
  bool may_reach_hosts = true;

 private:
  MachineDescription stated() const;
  void choose_hosts(MachineDescription& description, const Profile& profile, const Job& job,
                    std::optional<Allocation>& allocation) const;

  std::optional<std::string> machine_file_;
  std::optional<std::string> partition_;
  std::optional<std::string> hierarchy_;
  std::optional<std::string> distances_;
  std::optional<std::string> distance_matrix_;
  std::optional<std::string> bandwidth_;
  std::optional<std::string> latency_;
  std::optional<std::string> node_;
  std::optional<std::string> network_;
  std::optional<std::string> hosts_;
  std::optional<std::string> hostfile_;
};

}  // namespace rankfit
