#include "emitters/slurm_step.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <thread>

#include "core/process/capture.hpp"
#include "core/process/environment.hpp"
#include "core/text.hpp"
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

bool has_other_steps() {
  const auto is_other = [](std::string_view id) {
    const std::string_view step = id.substr(id.rfind('.') + 1);
    return parse_digits(step) && step != environment("SLURM_STEP_ID");
  };
  const auto lists_one = [&] {
    const std::string steps = output_of({"squeue", "--noheader", "--steps", "-o", "%i",
                                         fmt::format("--jobs={}", environment("SLURM_JOB_ID"))},
                                        std::chrono::seconds(10));
    return std::ranges::any_of(words(steps, " \n"), is_other);
  };
  if (!lists_one()) return false;
  // The script's last step may still be listed.
  std::this_thread::sleep_for(std::chrono::milliseconds(500));
  return lists_one();
}

}  // namespace rankfit
