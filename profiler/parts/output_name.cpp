#include "profiler/parts/output_name.hpp"

#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <initializer_list>
#include <optional>

namespace rankfit::parts {
namespace {

template <class Names = std::initializer_list<const char*>>
std::string first_set(const Names& variables, const std::string& otherwise) {
  for (const char* variable : variables) {
    if (const char* value = std::getenv(variable); value != nullptr && *value != '\0') return value;
  }
  return otherwise;
}

std::optional<std::string> value_of(char pattern, const NameDefaults& defaults) {
  const std::string job = batch_job_id().empty() ? defaults.job : batch_job_id();
  const std::string step = defaults.has_step ? first_set({"SLURM_STEP_ID"}, "0") : "";
  utsname names{};
  if (defaults.has_host) ::uname(&names);
  const std::string host = names.nodename;
  switch (pattern) {
    case 'j':
      return job;
    case 'J':
      return job + "." + step;
    case 's':
      return step;
    case 'L':
      return defaults.job;
    case 'A':
      return first_set({"SLURM_ARRAY_JOB_ID", "PBS_ARRAY_ID"}, job);
    case 'a':
      return first_set(task_variables, "0");
    case 'x':
      return first_set({"SLURM_JOB_NAME", "PBS_JOBNAME", "LSB_JOBNAME", "JOB_NAME"}, "job");
    case 'u':
      return first_set({"SLURM_JOB_USER", "USER", "LOGNAME"}, std::to_string(::getuid()));
    case 'N':
      return host.substr(0, host.find('.'));
    case '%':
      return "%";
    default:
      return std::nullopt;
  }
}

}  // namespace

std::string batch_job_id() {
  return first_set({"SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID", "FLUX_JOB_ID", "JOB_ID"}, "");
}

std::string expand_output_name(std::string_view name, const NameDefaults& defaults) {
  std::string expanded;
  for (std::size_t at = 0; at < name.size(); ++at) {
    const bool has_width = at + 2 < name.size() && name[at + 1] >= '1' && name[at + 1] <= '9';
    const std::size_t letter = at + (has_width ? 2 : 1);
    std::optional<std::string> value =
        name[at] == '%' && letter < name.size() ? value_of(name[letter], defaults) : std::nullopt;
    if (!value) {
      expanded += name[at];
      continue;
    }
    // A job's name must not lead into another folder.
    std::ranges::replace(*value, '/', '_');
    if (*value == "..") value = "__";
    const std::size_t width = has_width ? name[at + 1] - '0' : 0;
    if (value->size() < width && value->find_first_not_of("0123456789") == std::string::npos)
      expanded.append(width - value->size(), '0');
    expanded += *value;
    at = letter;
  }
  return expanded;
}

}  // namespace rankfit::parts
