#include "analysis/merged_stacks.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <tuple>
#include <utility>

#include "core/text.hpp"

namespace rankfit {
namespace {

using Activity = RankClass::Activity;

/// A thread that stays in one call is known by its path. One that moves is known by the functions that all
/// its snapshots share, so that ranks in one loop are not told apart by chance.
class ThreadSignatures {
 public:
  explicit ThreadSignatures(const CallTree& tree)
      : tree_(tree), functions_of_nodes_(tree.shape().size(), PrefixTree::root) {
    for (CallTree::Node node = 1; node < tree.shape().size(); ++node)
      functions_of_nodes_[node] =
          functions_.child(functions_of_nodes_[tree.shape().parent(node)], tree.function_of(node));
  }

  std::pair<std::uint64_t, Activity> of(std::span<const ThreadStack> snapshots) const {
    const ThreadStack& last = snapshots.back();
    const ThreadStack* in_mpi = nullptr;
    bool stays = true;
    PrefixTree::Node shared = functions_of_nodes_[tree_.owner(last.node)];
    for (const ThreadStack& stack : snapshots) {
      if (tree_.is_in_mpi(stack.node)) in_mpi = &stack;
      stays = stays && stack.node == last.node && (stack.is_blocked || tree_.is_in_mpi(stack.node));
      shared = functions_.common_ancestor(shared, functions_of_nodes_[tree_.owner(stack.node)]);
    }
    if (stays)
      return {last.node, {last.node, in_mpi != nullptr ? Activity::is_in_mpi : Activity::is_blocked}};
    const std::uint64_t key = std::uint64_t{1} << 32 | shared;
    if (in_mpi != nullptr) return {key, {in_mpi->node, Activity::polls}};
    return {key,
            {last.node, std::ranges::all_of(snapshots, &ThreadStack::is_blocked) ? Activity::is_blocked
                                                                                 : Activity::computes}};
  }

 private:
  const CallTree& tree_;
  PrefixTree functions_;
  std::vector<PrefixTree::Node> functions_of_nodes_;
};

/// A node with one child, at which no stack ends, has the ranks of that child.
std::vector<CallTree::Node> holders_of_ranks(const PrefixTree& shape, std::span<const ThreadStack> stacks) {
  std::vector<CallTree::Node> holders(shape.size(), CallTree::root);
  for (const ThreadStack& stack : stacks) holders[stack.node] = stack.node;
  for (CallTree::Node node = shape.size(); node-- > 1;) {
    if (holders[node] == CallTree::root) holders[node] = node;
    const CallTree::Node parent = shape.parent(node);
    if (parent != CallTree::root)
      holders[parent] = holders[parent] == CallTree::root ? holders[node] : parent;
  }
  return holders;
}

template <class Field>
std::span<const ThreadStack> take_alike(std::span<const ThreadStack>& stacks, Field field) {
  std::size_t count = 1;
  while (count < stacks.size() && stacks[count].*field == stacks.front().*field) ++count;
  return std::exchange(stacks, stacks.subspan(count)).first(count);
}

/// A rank that is outside MPI holds up those inside. Those in a collective wait for any other, also for one
/// that has gone on to the end.
int blamelessness(const CallTree& tree, const RankClass& group) {
  if (group.activities.empty()) return 4;
  const CallTree::Node node = group.activities.front().node;
  if (!tree.is_in_mpi(node)) return 0;
  return !group.peers.empty() ? 1 : tree.frame(node).function == "MPI_Finalize" ? 2 : 3;
}

/// A stack that could not be taken whole would set its rank apart from its equals.
std::span<const ThreadStack> whole_ones(const CallTree& tree, std::span<const ThreadStack> snapshots,
                                        std::vector<ThreadStack>& room) {
  const auto is_whole = [&](const ThreadStack& stack) {
    return tree.outermost_frame(stack.node).origin != CodeFrame::Origin::name;
  };
  if (snapshots.size() == 1 || std::ranges::all_of(snapshots, is_whole)) return snapshots;
  room.clear();
  std::ranges::copy_if(snapshots, std::back_inserter(room), is_whole);
  return room.empty() ? snapshots : room;
}

std::string peers_text(const Peers& peers) {
  std::vector<std::string> kinds;
  const auto list = [](const std::vector<std::uint32_t>& ranks) {
    return fmt::format("rank{} {}", ranks.size() == 1 ? "" : "s", format_ranges(ranks));
  };
  if (!peers.in_world.empty()) kinds.push_back(list(peers.in_world));
  if (!peers.in_communicator.empty()) kinds.push_back(list(peers.in_communicator) + " of its communicator");
  if (peers.takes_any) kinds.emplace_back("any rank");
  return fmt::to_string(fmt::join(kinds, " and "));
}

}  // namespace

std::string RankSet::text(std::size_t most_runs) const {
  std::string ranges;
  for (const Run& run : std::span(runs_).first(std::min(most_runs, runs_.size()))) {
    ranges += fmt::format("{}{}", ranges.empty() ? "" : ",", run.first);
    if (run.end > run.first + 1) ranges += fmt::format("-{}", run.end - 1);
  }
  return runs_.size() > most_runs ? ranges + ",..." : ranges;
}

std::string RankSet::phrase() const {
  constexpr std::size_t most_runs = 6;
  if (runs_.size() > most_runs) return fmt::format("{} ranks {}", size_, text(most_runs));
  return (size_ == 1 ? "rank " : "ranks ") + text();
}

MergedStacks merge_stacks(const CallTree& tree, std::span<const ThreadStack> stacks) {
  MergedStacks merged{std::vector<RankSet>(tree.shape().size()), holders_of_ranks(tree.shape(), stacks), {}};
  std::vector<CallTree::Node> holders_above(tree.shape().size(), CallTree::root);
  for (CallTree::Node node = 1; node < holders_above.size(); ++node) {
    const CallTree::Node parent = tree.shape().parent(node);
    holders_above[node] = merged.holders[parent] == parent ? parent : holders_above[parent];
  }
  const ThreadSignatures behaviours(tree);
  PrefixTree signatures;
  std::vector<std::uint32_t> classes_of_signatures;
  std::vector<std::pair<std::uint64_t, Activity>> threads;
  std::vector<ThreadStack> room;
  while (!stacks.empty()) {
    const std::uint32_t rank = stacks.front().rank;
    const Peers* peers = nullptr;
    threads.clear();
    for (auto of_rank = take_alike(stacks, &ThreadStack::rank); !of_rank.empty();) {
      const auto snapshots = whole_ones(tree, take_alike(of_rank, &ThreadStack::thread), room);
      if (snapshots.front().thread != 0 && !tree.is_in_program(snapshots.back().node)) continue;
      for (const ThreadStack& stack : snapshots) {
        for (CallTree::Node node = stack.node; node != CallTree::root; node = holders_above[node])
          merged.rank_sets[node].add(rank);
        if (stack.peers != Peers{}) peers = &stack.peers;
      }
      const auto behaviour = behaviours.of(snapshots);
      if (std::ranges::count(threads, behaviour.first, &std::pair<std::uint64_t, Activity>::first) == 0)
        threads.push_back(behaviour);
    }
    // A main thread outside MPI mostly waits for the others to end.
    if (threads.size() > 1) std::rotate(threads.begin(), threads.begin() + 1, threads.end());
    std::ranges::stable_sort(threads, std::greater(),
                             [](const auto& thread) { return thread.second.state >= Activity::is_in_mpi; });
    PrefixTree::Node signature = PrefixTree::root;
    for (const auto& thread : threads) signature = signatures.child(signature, thread.first);
    classes_of_signatures.resize(signatures.size(), UINT32_MAX);
    if (classes_of_signatures[signature] == UINT32_MAX) {
      classes_of_signatures[signature] = static_cast<std::uint32_t>(merged.classes.size());
      merged.classes.emplace_back();
      for (const auto& thread : threads) merged.classes.back().activities.push_back(thread.second);
    }
    RankClass& group = merged.classes[classes_of_signatures[signature]];
    group.ranks.add(rank);
    if (peers != nullptr) group.peers.emplace_back(rank, *peers);
  }
  std::ranges::stable_sort(merged.classes, {}, [&](const RankClass& group) {
    return std::pair(group.ranks.size(), blamelessness(tree, group));
  });
  return merged;
}

std::string activity_text(const CallTree& tree, const RankClass& group, const Activity& activity) {
  constexpr std::size_t most_peers = 3;
  const bool is_one = group.ranks.size() == 1;
  const std::string callee = tree.callee(activity.node);
  if (activity.state == Activity::computes) return is_one ? "computes" : "compute";
  if (activity.state == Activity::is_blocked)
    return fmt::format("{} blocked{}", is_one ? "is" : "are", callee.empty() ? "" : " in " + callee);
  std::string text =
      fmt::format("{}{} {}", activity.state == Activity::polls ? "loop" : "wait", is_one ? "s" : "",
                  (activity.state == Activity::polls ? "over " : "in ") + callee);
  if (group.peers.empty() || &activity != group.activities.data()) return text;
  const auto is_alike = [&](const auto& one) { return one.second == group.peers.front().second; };
  if (group.peers.size() == group.ranks.size() && std::ranges::all_of(group.peers, is_alike))
    return fmt::format("{} for {}", text, peers_text(group.peers.front().second));
  std::vector<std::string> each;
  for (const auto& [rank, peers] : std::span(group.peers).first(std::min(most_peers, group.peers.size())))
    each.push_back(fmt::format("{} for {}", rank, peers_text(peers)));
  return fmt::format("{} ({}{})", text, fmt::join(each, ", "),
                     group.peers.size() > most_peers ? ", ..." : "");
}

std::vector<CallTree::Node> nodes_in_order(const CallTree& tree, const MergedStacks& merged) {
  std::vector<std::vector<CallTree::Node>> children(tree.shape().size());
  for (CallTree::Node node = tree.shape().size(); node-- > 1;) {
    if (merged.ranks_of(node).size() > 0) children[tree.shape().parent(node)].push_back(node);
  }
  std::vector<CallTree::Node> ordered;
  for (std::vector<CallTree::Node> open{CallTree::root}; !open.empty();) {
    const CallTree::Node node = open.back();
    open.pop_back();
    if (node != CallTree::root) ordered.push_back(node);
    std::ranges::stable_sort(children[node], std::greater(),
                             [&](CallTree::Node child) { return merged.ranks_of(child).size(); });
    open.insert(open.end(), children[node].begin(), children[node].end());
  }
  return ordered;
}

}  // namespace rankfit
