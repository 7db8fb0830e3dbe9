#include "launch/binding/verification.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>

#include "core/process/environment.hpp"
#include "core/text.hpp"
#include "topology/node/affinity.hpp"

namespace rankfit {
namespace {

std::string report_path(const std::string& folder, std::uint32_t rank) {
  return fmt::format("{}/rank-{}", folder, rank);
}

}  // namespace

void leave_report(const std::string& folder, std::uint32_t rank) {
  std::ofstream(report_path(folder, rank)) << format_ranges(own_cpus()) << ' ' << this_host_name() << ' '
                                           << environment("SLURMD_NODENAME") << '\n';
}

Verification compare_reports(const std::string& folder, const BindTable& plan) {
  constexpr std::size_t most_listed = 10;
  std::vector<std::string> strays;
  std::vector<std::uint32_t> silent;
  std::size_t ranks = 0;
  for (const BindTable::HostRanks& entry : plan.hosts) {
    for (std::size_t place = 0; place < entry.ranks.size(); ++place, ++ranks) {
      std::string cpus;
      std::string host;
      std::string slurm_name;
      std::ifstream(report_path(folder, entry.ranks[place])) >> cpus >> host >> slurm_name;
      const std::string planned = format_ranges(plan.layouts[entry.layout][place].cpus);
      // Other launchers hand down the Slurm name of the host that they were started on.
      const bool is_on_host = host_key(host) == host_key(entry.host) ||
                              (host == this_host_name() && is_this_host(entry.host)) ||
                              (plan.rank_variable.starts_with("SLURM") && slurm_name == entry.host);
      if (host.empty()) {
        silent.push_back(entry.ranks[place]);
      } else if (!is_on_host || cpus != planned) {
        strays.push_back(printable(fmt::format("rank {} ran on {} with the CPUs {}, not on {} with {}",
                                               entry.ranks[place], host, cpus, entry.host, planned)));
      }
    }
  }
  if (strays.empty() && silent.empty())
    return {true, {fmt::format("verified: all {} ranks ran on their planned hosts and cores", ranks)}};
  std::vector<std::string> lines{fmt::format("not verified: {} of {} ranks ran as planned",
                                             ranks - strays.size() - silent.size(), ranks)};
  strays.resize(std::min(strays.size(), most_listed));
  lines.insert(lines.end(), strays.begin(), strays.end());
  std::ranges::sort(silent);
  if (!silent.empty())
    lines.push_back(fmt::format(
        "no report from the ranks {}: they did not start, or their nodes do not share the working folder",
        quote(format_ranges(silent))));
  return {false, lines};
}

}  // namespace rankfit
