#pragma once

#include <optional>
#include <span>
#include <string>

#include "planner/discovery/processes.hpp"
#include "planner/store/store.hpp"

// Whether a job may be renumbered inside MPI. The ranks have the last word; what is seen beforehand leaves
// time to choose the launcher's own way.
namespace rankfit {

struct Doubt {
  enum class Kind {
    unseen,      ///< No MPI program shows on the line, but a wrapper may start one.
    unserved,    ///< This build has no library to renumber it with.
    unprovable,  ///< As for an interpreter.
    dependent,   ///< The job relies on the launcher's numbers.
    binding,     ///< A wrapper may choose CPUs or devices by them, so that any new order could change those.
  };

  Kind kind;
  std::string reason;
};

/// From the launcher's options for input and output.
std::optional<Doubt> doubt_about_streams(const LaunchOptions& line);

/// From the line, and the files that it names. The profile may be empty.
std::optional<Doubt> doubt_about_line(const Job& job, const LaunchOptions& line, const Profile& profile);

/// From what the ranks say in MPI_Init.
std::optional<Doubt> doubt_about_processes(std::span<const Process> processes);

/// A store keeps that for the job's later runs, until a file on its line changes.
void remember_doubt(const Store& store, const Job& job, const Doubt& doubt);
std::optional<Doubt> remembered_doubt(const Store& store, const Job& job);

}  // namespace rankfit
