#include "report/json/stacks_json.hpp"

#include <array>

#include "analysis/merged_stacks.hpp"

namespace rankfit {
namespace {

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
