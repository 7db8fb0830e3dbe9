#pragma once

#include <functional>
#include <iosfwd>
#include <span>
#include <string>
#include <vector>

#include "analysis/run_data.hpp"

// Ways to look at the samples. Figures are seconds, or events, summed over a rank's threads.
namespace rankfit {

/// Over the ranks that have samples.
struct Spread {
  double mean = 0;
  double least = 0;
  double most = 0;
  std::uint32_t most_rank = 0;
};

struct ViewRow {
  std::string name;
  std::string location;
  std::uint32_t depth = 0;
  Spread time;
  double share = 0;  // of the run, or of all events
  double self_share = 0;
  CallTree::Node node = CallTree::root;  // its heaviest path
};

struct ViewRequest {
  double least_share = 0.005;
  std::string function{};  // for the callers and callees of one
};

struct View {
  std::string_view name;
  std::string_view title;
  std::vector<ViewRow> (*rows)(const RunData& run, const ViewRequest& request);
  bool has_self = false;
  bool is_tree = false;
};
std::span<const View> views();

/// By the program's own lines; what a library does is charged to the line that called it.
std::vector<ViewRow> line_view(const RunData& run, const ViewRequest& request);
/// The same for some of the samples.
std::vector<ViewRow> lines_where(const RunData& run, const std::function<bool(CallTree::Node)>& counts,
                                 double least_share = 0);
std::vector<ViewRow> flat_view(const RunData& run, const ViewRequest& request);
std::vector<ViewRow> mpi_view(const RunData& run, const ViewRequest& request);

/// That of the program's own frame on this path.
std::string line_name(const CallTree& tree, CallTree::Node node);

/// For flame-graph tools, in microseconds or events.
void write_folded(std::ostream& out, const RunData& run);

}  // namespace rankfit
