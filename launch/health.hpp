#pragma once

#include <optional>
#include <string>
#include <vector>

#include "planner/options.hpp"

// What 'rankfit doctor' asks of this host. Nothing here starts a job.
namespace rankfit {

struct HealthCheck {
  enum Level { fine, note, problem };

  Level level;
  std::string topic;
  std::string finding;
  std::string remedy{};
};

/// Each launcher on the PATH, and whether there is a runtime for its MPI library.
std::vector<HealthCheck> check_launchers();

/// Whether the profiler would see this program's MPI calls, and the launcher on the PATH suits it.
HealthCheck check_program(const std::string& program);

HealthCheck check_node();
HealthCheck check_counters();

/// What a job that started here would be mapped onto. Throws InputError if that cannot be told.
std::vector<HealthCheck> check_machine(const MachineOptions& options);

/// Whether and how 'rankfit run' would map this line here, once it knows the job.
HealthCheck check_launch_line(const Command& launch, MachineOptions machine);

/// Whether the user's own store can be written from here.
HealthCheck check_store();

}  // namespace rankfit
