#include "report/text/stacks_text.hpp"

#include <fmt/format.h>
#include <fmt/ostream.h>

#include <algorithm>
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

}  // namespace rankfit
