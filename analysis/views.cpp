#include "analysis/views.hpp"

#include <fmt/format.h>
#include <fmt/ostream.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <map>
#include <unordered_map>

#include "core/parameter.hpp"
#include "core/text.hpp"

namespace rankfit {
namespace {

using Keys = std::vector<std::uint32_t>;

/// The rows that a path counts for. It is its own time for the last, if `ends_in_self`.
struct Charge {
  Keys keys;
  bool ends_in_self = true;
};

/// A row for each key, by its number. Those of no samples have no share.
std::vector<ViewRow> tally(const RunData& run, const std::function<Charge(CallTree::Node)>& charge_of) {
  std::map<CallTree::Node, std::pair<Charge, double>> paths;
  std::vector<ViewRow> rows;
  for (const Sample& sample : run.samples) {
    const auto [path, is_new] = paths.try_emplace(sample.node);
    if (is_new) path->second.first = charge_of(sample.node);
    path->second.second += sample.share;
  }
  std::vector<double> heaviest;
  for (const auto& [node, path] : paths) {
    for (const std::uint32_t key : path.first.keys) {
      if (key >= rows.size()) rows.resize(key + 1), heaviest.resize(key + 1);
      rows[key].share += path.second;
      if (key == path.first.keys.back() && path.first.ends_in_self) rows[key].self_share += path.second;
      if (path.second > heaviest[key]) heaviest[key] = path.second, rows[key].node = node;
    }
  }
  std::uint32_t ranks = 0;
  std::vector<std::uint32_t> ranks_with(rows.size(), 0);
  for (auto sample = run.samples.begin(); sample != run.samples.end(); ++ranks) {
    const std::uint32_t rank = sample->rank;
    std::unordered_map<std::uint32_t, double> sums;
    for (; sample != run.samples.end() && sample->rank == rank; ++sample) {
      for (const std::uint32_t key : paths[sample->node].first.keys) sums[key] += sample->weight;
    }
    for (const auto& [key, sum] : sums) {
      Spread& time = rows[key].time;
      time.mean += sum;
      time.least = ranks_with[key]++ == 0 ? sum : std::min(time.least, sum);
      if (sum > time.most) time.most = sum, time.most_rank = rank;
    }
  }
  for (std::size_t key = 0; key < rows.size(); ++key) {
    rows[key].time.mean /= ranks;
    if (ranks_with[key] < ranks) rows[key].time.least = 0;
  }
  return rows;
}

std::vector<ViewRow> ranked(std::vector<ViewRow> rows, double least_share,
                            double ViewRow::*by = &ViewRow::share) {
  std::erase_if(rows, [&](const ViewRow& row) { return !(row.share > 0) || row.share < least_share; });
  std::ranges::stable_sort(rows, std::greater(),
                           [&](const ViewRow& row) { return std::pair(row.*by, row.share); });
  return rows;
}

/// Outermost first.
Keys functions_on(const CallTree& tree, CallTree::Node node) {
  Keys functions = node == CallTree::root ? Keys{node} : tree.shape().path_to(node);
  for (std::uint32_t& step : functions) step = tree.function_of(step);
  return functions;
}

/// `chain_of` gives the functions that a path is filed under, from the top of the view down.
std::vector<ViewRow> tree_view(const RunData& run, double least_share,
                               const std::function<Charge(CallTree::Node)>& chain_of) {
  PrefixTree shape;
  const std::vector<ViewRow> rows = tally(run, [&](CallTree::Node node) {
    Charge charge = chain_of(node);
    PrefixTree::Node at = PrefixTree::root;
    for (std::uint32_t& key : charge.keys) key = at = shape.child(at, key);
    return charge;
  });
  std::vector<Keys> children(shape.size());
  for (PrefixTree::Node node = 1; node < rows.size(); ++node) {
    if (rows[node].share >= least_share) children[shape.parent(node)].push_back(node);
  }
  std::vector<ViewRow> ordered;
  for (Keys open{PrefixTree::root}; !open.empty();) {
    const PrefixTree::Node node = open.back();
    open.pop_back();
    std::ranges::stable_sort(children[node], {}, [&](std::uint32_t child) { return rows[child].share; });
    open.insert(open.end(), children[node].begin(), children[node].end());
    if (node == PrefixTree::root) continue;
    ordered.push_back(rows[node]);
    ordered.back().name = run.tree.function_name(static_cast<std::uint32_t>(shape.key(node)));
    ordered.back().depth = shape.depth(node) - 1;
  }
  return ordered;
}

/// From the function on: outwards from its innermost frame, or inwards from its outermost.
Charge chain_from(const CallTree& tree, Keys functions, const std::string& name) {
  if (name.empty()) return {functions};
  const auto first =
      std::ranges::find_if(functions, [&](std::uint32_t one) { return tree.function_name(one) == name; });
  return {Keys(first, functions.end())};
}

std::vector<ViewRow> top_down_view(const RunData& run, const ViewRequest& request) {
  return tree_view(run, request.least_share, [&](CallTree::Node node) {
    return chain_from(run.tree, functions_on(run.tree, node), request.function);
  });
}

std::vector<ViewRow> bottom_up_view(const RunData& run, const ViewRequest& request) {
  return tree_view(run, request.least_share, [&](CallTree::Node node) {
    Keys functions = functions_on(run.tree, node);
    std::ranges::reverse(functions);
    return Charge{chain_from(run.tree, functions, request.function).keys, false};
  });
}

}  // namespace

std::string line_name(const CallTree& tree, CallTree::Node node) {
  return tree.frame(tree.owner(node)).name();
}

std::vector<ViewRow> flat_view(const RunData& run, const ViewRequest& request) {
  std::vector<ViewRow> rows = tally(run, [&](CallTree::Node node) {
    // A recursive function counts once.
    Keys functions = functions_on(run.tree, node);
    const std::uint32_t innermost = functions.back();
    std::erase(functions, innermost);
    std::ranges::sort(functions);
    functions.erase(std::unique(functions.begin(), functions.end()), functions.end());
    functions.push_back(innermost);
    return Charge{functions};
  });
  for (std::uint32_t function = 0; function < rows.size(); ++function)
    rows[function].name = run.tree.function_name(function);
  return ranked(std::move(rows), request.least_share, &ViewRow::self_share);
}

std::vector<ViewRow> lines_where(const RunData& run, const std::function<bool(CallTree::Node)>& counts,
                                 double least_share) {
  Numbering<std::string> lines;
  std::vector<ViewRow> rows = tally(run, [&](CallTree::Node node) {
    if (!counts(node)) return Charge{};
    return Charge{{lines.of(line_name(run.tree, node))}, run.tree.owner(node) == node};
  });
  for (ViewRow& row : rows) {
    const CodeFrame& owner = run.tree.frame(run.tree.owner(row.node));
    row.name = owner.function;
    row.location = owner.location();
  }
  return ranked(std::move(rows), least_share);
}

std::vector<ViewRow> line_view(const RunData& run, const ViewRequest& request) {
  return lines_where(
      run, [&](CallTree::Node node) { return !run.tree.is_waiting(node); }, request.least_share);
}

std::vector<ViewRow> mpi_view(const RunData& run, const ViewRequest& request) {
  Numbering<std::pair<std::string, std::string>> sites;
  std::vector<ViewRow> rows = tally(run, [&](CallTree::Node node) {
    if (!run.tree.is_in_mpi(node)) return Charge{};
    return Charge{
        {sites.of({run.tree.frame(node).function, run.tree.frame(run.tree.owner(node)).location()})}};
  });
  for (std::uint32_t site = 0; site < rows.size(); ++site) {
    rows[site].name =
        fmt::format("{} in {}", sites[site].first, run.tree.frame(run.tree.owner(rows[site].node)).function);
    rows[site].location = sites[site].second;
  }
  return ranked(std::move(rows), request.least_share);
}

std::span<const View> views() {
  static constexpr std::array table{
      View{"lines", "Source lines", line_view},
      View{.name = "flat", .title = "Functions", .rows = flat_view, .has_self = true},
      View{.name = "top-down",
           .title = "Functions, each over its callees",
           .rows = top_down_view,
           .has_self = true,
           .is_tree = true},
      View{.name = "bottom-up",
           .title = "Functions, each over its callers",
           .rows = bottom_up_view,
           .is_tree = true},
      View{"mpi", "MPI time by call site", mpi_view}};
  return table;
}

void write_folded(std::ostream& out, const RunData& run) {
  std::map<CallTree::Node, double> weights;
  for (const Sample& sample : run.samples) weights[sample.node] += sample.weight;
  std::map<std::string, double> stacks;
  for (const auto& [node, weight] : weights) {
    std::string stack;
    for (const std::uint32_t function : functions_on(run.tree, node)) {
      std::string name = printable(run.tree.function_name(function));
      std::ranges::replace(name, ';', ':');
      stack.append(stack.empty() ? "" : ";").append(name);
    }
    stacks[stack] += weight * (run.sampled_event.empty() ? 1e6 : 1);
  }
  for (const auto& [stack, weight] : stacks) fmt::print(out, "{} {:.0f}\n", stack, weight);
}

}  // namespace rankfit
