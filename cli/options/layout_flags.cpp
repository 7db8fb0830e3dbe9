#include "cli/options/layout_flags.hpp"

#include "core/text.hpp"

namespace rankfit {

std::vector<Argument> LayoutFlags::arguments() {
  return joined({arguments_beside_a_line(),
                 {{"--launcher", "NAME",
                   "Whose default placement to compare with: " + choices(launcher_formats()), &launcher_}}});
}

std::vector<Argument> LayoutFlags::arguments_beside_a_line() {
  return {{"--cores-per-rank", "N",
           "For ranks with threads; by default as the launch line or the profile has it", &cores_per_rank_}};
}

PlanOptions LayoutFlags::parse(MachineOptions machine, SearchOptions search) const {
  PlanOptions options{.machine = std::move(machine), .search = std::move(search)};
  const std::span<const Format> table = launcher_formats();
  if (launcher_) options.baseline_format = &find_by_name(table, *launcher_, "launcher", {"--launcher"});
  if (cores_per_rank_)
    options.cores_per_rank =
        parse_number(*cores_per_rank_, 1, max_cpus_per_node, "core count", {"--cores-per-rank"});
  return options;
}

const Format* parse_format(const std::optional<std::string>& name) {
  const std::span<const Format> table = formats();
  return name ? &find_by_name(table, *name, "format", {"--format"}) : nullptr;
}

std::vector<Argument> device_arguments(DeviceChoice& devices) {
  return {{"--gpu", "", "Give each rank its nearest GPU, and no other", &devices.gpu},
          {"--nic", "", "Give each rank its nearest network adapter, and no other", &devices.nic}};
}

}  // namespace rankfit
