#pragma once

#include <array>
#include <string>
#include <string_view>

namespace rankfit::parts {

/// Each batch system's variable for the index of an array's task.
inline constexpr std::array task_variables{"SLURM_ARRAY_TASK_ID", "PBS_ARRAY_INDEX", "PBS_ARRAYID",
                                           "LSB_JOBINDEX", "SGE_TASK_ID"};

/// The id that the batch system has given the present job; empty outside one.
std::string batch_job_id();

/// What stands for the patterns that the ranks of one launch may not agree on.
struct NameDefaults {
  std::string job;  // the launch's own name, which stands for the job outside a batch job
  bool has_host = true;
  bool has_step = true;
};

/// Replaces %j and the other patterns of docs/commands.md, as Slurm does in the names of its output files.
std::string expand_output_name(std::string_view name, const NameDefaults& defaults);

}  // namespace rankfit::parts
