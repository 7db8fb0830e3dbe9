#include "planner/launch_plan.hpp"

#include <sstream>

#include "core/process/environment.hpp"

namespace rankfit {

StartPlan plan_start(const MapTask& task, const Placement& placement, const RunOptions& options,
                     const PlanFiles& files) {
  StartPlan plan;
  const Launcher& launcher = *task.format.launcher;
  const std::string file = launcher.reads_file_on_nodes ? files.shared_path("placement") : files.local_path();
  std::ostringstream text;
  task.format.write(text, task.machine, placement);
  plan.files[file] = text.str();
  const auto wrapper = [&](const BindTable& table) {
    Command words{own_path(), "bind", table.text('+')};
    if (options.verifies) plan.table = words.back();
    if (words.back().size() > longest_inline_table)
      plan.files[words.back() = files.shared_path("table")] = table.text('\n');
    if (!options.verifies) return words;
    plan.files[files.shared_path("")] = "";
    words.insert(words.end() - 1, {"--report", files.shared_path("")});
    return words;
  };
  plan.launch = launcher.start({task.job, launch_options_of(task.job), task.machine, placement, file, wrapper,
                                options.devices, options.verifies});
  return plan;
}

}  // namespace rankfit
