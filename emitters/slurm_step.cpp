#include "emitters/slurm_step.hpp"

#include <fmt/format.h>

#include "core/process/environment.hpp"
#include "topology/allocation/host_list.hpp"

namespace rankfit {

Command step_on_each_node(const std::vector<std::string>& nodes, const Command& program) {
  Command command{"env"};
  for (const char* variable :
       {"SLURM_HOSTFILE", "SLURM_DISTRIBUTION", "SLURM_HINT", "SLURM_EXACT", "SLURM_CPUS_PER_TASK",
        "SRUN_CPUS_PER_TASK", "SLURM_TRES_PER_TASK", "SLURM_STDOUTMODE", "SRUN_OUTPUT"})
    command.insert(command.end(), {"-u", variable});
  const std::string count = std::to_string(nodes.size());
  // With the job's id, srun can never ask for nodes of its own.
  command.insert(command.end(),
                 {"srun", fmt::format("--jobid={}", environment("SLURM_JOB_ID")), "--job-name=rankfit-survey",
                  "--overlap", "--quiet", "--mpi=none", "--cpu-bind=none", "--export=ALL",
                  "--ntasks-per-node=1", "-N", count, "-n", count, "-w", compress_host_list(nodes)});
  command.insert(command.end(), program.begin(), program.end());
  return command;
}

}  // namespace rankfit
