#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/subcommand.hpp"
#include "emitters/formats.hpp"
#include "topology/machine.hpp"

namespace rankfit {

/// The flags that say where a job will run, and what starts it.
class MachineOptions {
 public:
  /// The command's own arguments, and then these.
  std::vector<Argument> after(std::vector<Argument> own);

  /// Flags replace what a machine file says.
  Machine machine(const Job& job) const;

  /// Whose default placement is the baseline: the one of --launcher, else the format's, else the usual one.
  const Launcher& launcher(const Format* format, const Job& job) const;

  /// The files that the flags may name.
  std::vector<std::optional<std::string>> files() const {
    return {machine_file_, hostfile_, node_, distance_matrix_};
  }

 private:
  std::optional<std::string> machine_file_;
  std::optional<std::string> hierarchy_;
  std::optional<std::string> distances_;
  std::optional<std::string> distance_matrix_;
  std::optional<std::string> node_;
  std::optional<std::string> hosts_;
  std::optional<std::string> hostfile_;
  std::optional<std::string> launcher_;
  std::optional<std::string> cores_per_rank_;
};

/// `input` is the file that has the ranks.
void require_room(const Machine& machine, std::uint32_t ranks, const std::string& input);

}  // namespace rankfit
