#include "planner/discovery/job_hosts.hpp"

#include <algorithm>

namespace rankfit {

std::vector<Host> hosts_on_line(const LaunchOptions& launch_options, const DefaultPolicy& policy,
                                const std::optional<Allocation>& allocation) {
  std::vector<Host> hosts = launch_options.host_file.empty()
                                ? parse_hosts(launch_options.host_list, {"the launch line"})
                                : read_hostfile(launch_options.host_file);

  for (Host& host : hosts) {
    if (!host.slots) host.slots = launch_options.slots_of_bare_host;
    if (policy.wraps_around() && host.is_named_apart)
      throw InputError(host.where, "naming " + host.name + " again after others is your own order of ranks",
                       "name each host once, with its count");
  }
  // Hydra starts ranks on any host that it is given, and takes no counts from the batch system then.
  if (!allocation || policy.wraps_around()) return hosts;
  const HostIndex index(allocation->hosts);
  for (Host& host : hosts) {
    host.position = index.find(host.name, host.where);
    const Host& allocated = allocation->hosts[host.position];
    if (!host.slots || policy.distribution == Distribution::even) host.slots = allocated.slots;
    host.memory_bytes = allocated.memory_bytes;
  }
  std::ranges::stable_sort(hosts, {}, &Host::position);
  return hosts;
}

}  // namespace rankfit
