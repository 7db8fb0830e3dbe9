#include "emitters/launcher.hpp"

namespace rankfit {

void LaunchRequest::wrap(LaunchLine& line, BindTable table, std::span<const std::uint32_t> host_order) const {
  if (!wrapper || (!table.binds && !devices.any())) return;
  const std::vector<std::uint32_t> launch_order = machine.launch_order();
  fill_bind_table(table, machine, placement, host_order.empty() ? launch_order : host_order,
                  table.binds && launch_options.one_thread_per_core, devices);
  line.put_before_programs(wrapper(table));
}

}  // namespace rankfit
