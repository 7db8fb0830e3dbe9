#include "launch/verification.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/error.hpp"
#include "core/process/environment.hpp"
#include "core/text.hpp"
#include "planner/discovery/processes.hpp"
#include "topology/allocation/hosts.hpp"

namespace rankfit {
namespace {

/// OpenMP may bind the first thread to a part of the rank's CPUs.
bool is_on_cpus(const Process& process, const std::string& planned) {
  return process.binds_threads != 0 ? std::ranges::includes(cpus_of({.cpus = planned}), cpus_of(process))
                                    : process.cpus == planned;
}

/// What is wrong with a rank; empty if nothing is.
std::string fault_of(std::span<const Process> report, const std::string& host, const PlannedSlot& planned) {
  const Process& start = report.front();
  const std::string cpus = planned.cpus.empty() ? start.cpus : planned.cpus;
  const bool is_on_host = host_key(host) == host_key(planned.host) ||
                          host_key(start.host) == host_key(planned.host) ||
                          (host == this_host_name() && is_this_host(planned.host));
  if (!is_on_host || !is_on_cpus(start, cpus))
    return fmt::format("ran on {} with the CPUs {}, not on {} with {}", host, start.cpus, planned.host, cpus);
  if (report.size() == 1) return "has not reached MPI_Finalize";
  return is_on_cpus(report.back(), cpus)
             ? ""
             : fmt::format("has moved from the CPUs {} to {}", cpus, report.back().cpus);
}

std::vector<Process> report_of(const std::string& folder, std::uint32_t rank) try {
  return parse_processes(renumber::get_file(folder, renumber::report_file(rank)).value_or(""));
} catch (const InputError&) {
  return {};
}

}  // namespace

Verification compare_reports(const std::string& folder, std::span<const PlannedSlot> plan) {
  constexpr std::size_t most_listed = 10;
  std::vector<std::vector<Process>> reports;
  std::vector<Process> starts;
  for (std::uint32_t rank = 0; rank < plan.size(); ++rank) {
    if (!reports.emplace_back(report_of(folder, rank)).empty()) starts.push_back(reports.back().front());
  }
  const std::vector<std::string> hosts = host_names_of(starts);
  std::vector<std::string> strays;
  std::vector<std::uint32_t> silent;
  for (std::uint32_t rank = 0; rank < plan.size(); ++rank) {
    if (reports[rank].empty()) {
      silent.push_back(rank);
    } else if (const std::string fault = fault_of(reports[rank], hosts[rank - silent.size()], plan[rank]);
               !fault.empty()) {
      strays.push_back(printable(fmt::format("rank {} {}", rank, fault)));
    }
  }
  if (strays.empty() && silent.empty())
    return {true,
            {plan.size() == 1
                 ? "verified: the one rank ran where it was planned"
                 : fmt::format("verified: all {} ranks ran on their planned hosts{}", plan.size(),
                               plan.front().cpus.empty() ? ", and kept their cores" : " and cores")}};
  std::vector<std::string> lines{fmt::format("not verified: {} of {} ranks ran as planned",
                                             plan.size() - strays.size() - silent.size(), plan.size())};
  strays.resize(std::min(strays.size(), most_listed));
  lines.insert(lines.end(), strays.begin(), strays.end());
  if (!silent.empty())
    lines.push_back(fmt::format(
        "no report from the ranks {}: they did not start MPI with rankfit's library, or do not see {}",
        quote(format_ranges(silent)), printable(folder)));
  return {false, lines};
}

}  // namespace rankfit
