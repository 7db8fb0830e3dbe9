#include "planner/run/launch_plan.hpp"

#include <sstream>

#include "core/parameter.hpp"
#include "core/process/environment.hpp"

namespace rankfit {

LaunchPlan plan_launch(const JobLayout& layout, const Placement& placement, const RunOptions& options,
                       const PlanFiles& files) {
  LaunchPlan plan;
  const Launcher& launcher = *layout.format.launcher;
  const std::string file = launcher.reads_file_on_nodes ? files.shared_path("placement") : files.local_path();
  std::ostringstream text;
  layout.format.write(text, layout.machine, placement);
  plan.files[file] = text.str();
  const auto wrapper = [&](const BindTable& table) {
    Command words{own_path(), "bind", table.text('+')};
    if (options.verifies) plan.table = words.back();
    if (words.back().size() > longest_inline_table)
      plan.files[words.back() = files.shared_path("table")] = table.text('\n');
    if (!options.verifies) return words;
    plan.files[files.shared_path("")] = "";
    words.insert(words.end() - 1, {name_of(Parameter::report), files.shared_path("")});
    return words;
  };
  const LaunchRequest request{layout.job, layout.launch_options, layout.machine,  placement, file,
                              wrapper,    options.plan.devices,  options.verifies};
  plan.launch = launcher.start(request);
  if (launcher.check_start != nullptr) launcher.check_start(request);
  return plan;
}

}  // namespace rankfit
