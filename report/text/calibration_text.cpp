#include "report/text/calibration_text.hpp"

#include <fmt/format.h>

#include <sstream>

#include "core/text.hpp"
#include "report/text/support/metrics_text.hpp"
#include "report/text/support/table.hpp"
#include "topology/allocation/host_list.hpp"

namespace rankfit {

std::string calibration_text(const Calibration& result, const MachineDescription& description) {
  const Speeds& speeds = description.speeds;
  Table table{{"part", "bandwidth", "latency"}};
  for (const std::string& name : result.measured) {
    table.push_back({name, bandwidth_text(speeds.bandwidth(name))});
    if (speeds.latencies.contains(name)) table.back().push_back(duration_text(speeds.latency(name)));
  }
  std::ostringstream out;
  out << fmt::format("measured {} on {}\n", counted(result.pairs, "pair"),
                     counted(description.hosts->size(), "host"));
  write_aligned(out, table, 1);
  if (!description.origins.network.empty())
    out << labelled("network", "from " + printable(description.origins.network));
  if (result.has_inferred_network) {
    for (const Switch& one : description.network->switches) {
      if (!one.hosts.empty()) out << labelled(one.name, compress_host_list(one.hosts));
    }
  }
  for (const std::string& outlier : result.outliers) out << labelled("outlier", outlier);
  for (const std::string& note : result.notes) out << labelled("note", note);
  return out.str();
}

}  // namespace rankfit
