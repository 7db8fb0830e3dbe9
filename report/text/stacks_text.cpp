#include "report/text/stacks_text.hpp"

#include <fmt/format.h>
#include <fmt/ostream.h>
#include <nlohmann/json.hpp>

#include <array>
#include <utility>

#include "analysis/merged_stacks.hpp"
#include "core/text.hpp"

namespace rankfit {
namespace {

constexpr std::size_t most_runs_shown = 8;

std::string ranks_label(const RankSet& ranks) {
  return fmt::format("{}:[{}]", ranks.size(), ranks.text(most_runs_shown));
}

std::string dot_string(const std::string& text) {
  std::string quoted = "\"";
  for (const char letter : printable(text)) {
    if (letter == '"' || letter == '\\') quoted += '\\';
    quoted += letter == '&' ? "&amp;" : std::string(1, letter);
  }
  return quoted + "\"";
}

nlohmann::ordered_json class_as_json(const CallTree& tree, const RankClass& group) {
  constexpr std::array states{"computes", "blocked", "waits", "polls"};
  nlohmann::ordered_json entry{{"ranks", group.ranks.text()},
                               {"count", group.ranks.size()},
                               {"threads", nlohmann::ordered_json::array()},
                               {"peers", nlohmann::ordered_json::array()}};
  for (const RankClass::Activity& activity : group.activities) {
    const CodeFrame& place = tree.frame(tree.owner(activity.node));
    entry["threads"].push_back({{"state", states.at(activity.state)},
                                {"call", tree.callee(activity.node)},
                                {"function", place.function},
                                {"location", place.location()},
                                {"node", activity.node}});
  }
  for (const auto& [rank, peers] : group.peers) {
    entry["peers"].push_back({{"rank", rank},
                              {"waits_for", peers.in_world},
                              {"in_communicator", peers.in_communicator},
                              {"any_source", peers.takes_any}});
  }
  return entry;
}

}  // namespace

RunData stacks_in(const StackAnswers& answers) {
  std::string text = answers.records;
  LineReader lines("the ranks' answers", text);
  RunData run = read_stacks(lines, answers.ranks);
  RankSet silent;
  for (const std::uint32_t rank : answers.silent) silent.add(rank);
  if (silent.size() > 0)
    run.notes.insert(silent.phrase() + " gave no answer: stopped, ended, or cut off from the job's folder");
  return run;
}

void write_stacks_text(std::ostream& out, const RunData& run) {
  constexpr std::size_t most_classes = 20;
  constexpr std::size_t most_threads = 3;
  const MergedStacks merged = merge_stacks(run.tree, run.stacks);
  for (const CallTree::Node node : nodes_in_order(run.tree, merged)) {
    fmt::print(out, "{:{}}{}  {}\n", "", 2 * run.tree.shape().depth(node),
               printable(run.tree.frame(node).text()), ranks_label(merged.ranks_of(node)));
  }
  fmt::print(out, "Ranks that behave alike, the smallest class first:\n");
  for (const RankClass& group :
       std::span(merged.classes).first(std::min(most_classes, merged.classes.size()))) {
    std::string subject = group.ranks.phrase();
    for (const auto& activity :
         std::span(group.activities).first(std::min(most_threads, group.activities.size()))) {
      fmt::print(out, "  {} {}: {}\n",
                 std::exchange(subject, group.ranks.size() == 1 ? "  another thread" : "  other threads"),
                 printable(activity_text(run.tree, group, activity)),
                 printable(run.tree.path_text(activity.node)));
    }
  }
  if (merged.classes.size() > most_classes)
    fmt::print(out, "  and {} more classes\n", merged.classes.size() - most_classes);
}

void write_stacks_dot(std::ostream& out, const RunData& run) {
  const MergedStacks merged = merge_stacks(run.tree, run.stacks);
  out << "digraph stacks {\n  node [shape=box];\n  0 [label=\"all\"];\n";
  for (const CallTree::Node node : nodes_in_order(run.tree, merged)) {
    fmt::print(out, "  {} [label={}];\n  {} -> {} [label={}];\n", node,
               dot_string(run.tree.frame(node).text()), run.tree.shape().parent(node), node,
               dot_string(ranks_label(merged.ranks_of(node))));
  }
  out << "}\n";
}

nlohmann::ordered_json stacks_as_json(const RunData& run) {
  const MergedStacks merged = merge_stacks(run.tree, run.stacks);
  nlohmann::ordered_json all{{"ranks", run.ranks()},
                             {"classes", nlohmann::ordered_json::array()},
                             {"tree", nlohmann::ordered_json::array()}};
  for (const RankClass& group : merged.classes) all["classes"].push_back(class_as_json(run.tree, group));
  for (const CallTree::Node node : nodes_in_order(run.tree, merged)) {
    all["tree"].push_back({{"node", node},
                           {"parent", run.tree.shape().parent(node)},
                           {"function", run.tree.frame(node).function},
                           {"location", run.tree.frame(node).location()},
                           {"ranks", merged.ranks_of(node).text()},
                           {"count", merged.ranks_of(node).size()}});
  }
  return all;
}

}  // namespace rankfit
