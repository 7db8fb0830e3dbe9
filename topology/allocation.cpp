#include "topology/allocation.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <cstdlib>

#include "core/text.hpp"
#include "topology/host_list.hpp"
#include "topology/node.hpp"

namespace rankfit {
namespace {

constexpr const char* node_list_variable = "SLURM_JOB_NODELIST";
constexpr const char* task_counts_variable = "SLURM_TASKS_PER_NODE";

std::string_view environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

/// "2(x3),1" gives the hosts 2, 2, 2 and 1 slots.
void apply_task_counts(std::string_view counts, std::vector<Host>& hosts) {
  const Where where{task_counts_variable};
  std::size_t next = 0;
  for (const std::string_view item : split(counts, ',')) {
    const std::size_t repeat = item.ends_with(')') ? item.find("(x") : std::string_view::npos;
    const std::uint32_t tasks =
        parse_number(item.substr(0, repeat), 1, max_cpus_per_node, "task count", where);
    const std::size_t end = next + (repeat == std::string_view::npos
                                        ? 1
                                        : parse_number(item.substr(repeat + 2, item.size() - repeat - 3), 1,
                                                       max_hosts, "node count", where));
    for (std::size_t i = next; i < std::min(end, hosts.size()); ++i) hosts[i] = {hosts[i].name, tasks, where};
    next = end;
  }
  if (next != hosts.size()) {
    throw InputError(where, fmt::format("it covers {} nodes, but the job has {}", next, hosts.size()),
                     "name the hosts with --hosts");
  }
}

}  // namespace

bool inside_slurm_job() { return !environment(node_list_variable).empty(); }

std::vector<Host> present_hosts() {
  if (!inside_slurm_job()) {
    std::array<char, HOST_NAME_MAX + 1> name{};
    ::gethostname(name.data(), HOST_NAME_MAX);
    return parse_hosts(name.data(), {"this host"});
  }
  std::vector<Host> hosts = parse_hosts(environment(node_list_variable), {node_list_variable});
  if (const std::string_view counts = environment(task_counts_variable); !counts.empty()) {
    apply_task_counts(counts, hosts);
  }
  return hosts;
}

}  // namespace rankfit
