#include <fmt/format.h>
#include <fmt/ranges.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <array>

#include "core/text.hpp"
#include "topology/allocation/host_list.hpp"
#include "topology/network/network_file.hpp"

namespace rankfit {
namespace {

/// A part of the document that knows its line. Keys may have any letter case.
class Part {
 public:
  Part(const YAML::Node& node, const std::string& file) : node_(node), file_(&file) {}

  Where where() const { return {*file_, static_cast<std::size_t>(std::max(0, node_.Mark().line) + 1)}; }
  [[noreturn]] void fail(const std::string& cause) const {
    throw InputError(where(), cause, "see 'man topology.yaml'");
  }

  std::optional<Part> find(std::string_view key) const {
    if (!node_.IsMap()) fail(fmt::format("keys such as '{}' are expected here", key));
    for (const auto& item : node_) {
      if (lowercase(item.first.Scalar()) == key) return Part(item.second, *file_);
    }
    return std::nullopt;
  }
  Part at(std::string_view key) const {
    if (const std::optional<Part> part = find(key)) return *part;
    fail(fmt::format("the key '{}' is missing", key));
  }
  std::vector<Part> elements() const {
    if (!node_.IsSequence()) fail("a list is expected here");
    std::vector<Part> parts;
    for (const YAML::Node& element : node_) parts.emplace_back(element, *file_);
    return parts;
  }
  std::string text() const {
    if (!node_.IsScalar() && !node_.IsNull())
      fail("a single value is expected here; a host list may need quotes");
    return node_.Scalar();
  }
  std::uint32_t number(std::uint32_t least) const {
    return parse_number(text(), least, max_hosts, "size", where());
  }
  bool says_yes(std::string_view key) const { return find(key) && at(key).node_.as<bool>(); }
  std::vector<std::string> list(std::string_view key) const {
    return find(key) ? expand_host_list(at(key).text(), at(key).where()) : std::vector<std::string>();
  }
  std::array<std::uint32_t, 3> triple(std::uint32_t least) const {
    return {at("x").number(least), at("y").number(least), at("z").number(least)};
  }

 private:
  YAML::Node node_;
  const std::string* file_;
};

Network tree_of(const Part& tree, const std::string& source) {
  SwitchList list;
  for (const Part& one : tree.at("switches").elements()) {
    if (one.find("nodes") && one.find("children")) one.fail("a switch has both 'nodes' and 'children'");
    list.add(one.at("switch").text(), one.list("nodes"), one.list("children"), one.where());
  }
  return std::move(list).finish(source);
}

Network blocks_of(const Part& blocks, const std::string& source) {
  SwitchList list;
  for (const Part& one : blocks.at("blocks").elements())
    list.add(one.at("block").text(), one.list("nodes"), {}, one.where());
  std::vector<std::uint32_t> sizes;
  const std::optional<Part> given = blocks.find("block_sizes");
  for (const Part& size : given ? given->elements() : std::vector<Part>()) sizes.push_back(size.number(1));
  list.join_blocks(sizes, given ? given->where() : blocks.where());
  return std::move(list).finish(source);
}

/// A region's nodes fill a box from its anchor on.
void fill_region(const Part& region, Torus& torus) {
  const auto anchor = region.at("anchor").triple(0);
  const auto extents = region.at("dims").triple(1);
  const std::vector<std::string> hosts = region.list("nodes");
  for (std::size_t i = 0; i < hosts.size(); ++i) {
    std::size_t rest = i;
    std::size_t place = 0;
    std::size_t stride = 1;
    for (std::size_t axis = 0; axis < extents.size(); ++axis) {
      place += (anchor[axis] + rest % extents[axis]) % torus.dimensions[axis] * stride;
      rest /= extents[axis];
      stride *= torus.dimensions[axis];
    }
    torus.hosts.resize(stride);
    if (rest > 0 || !torus.hosts[place].empty())
      region.fail(fmt::format("the region has no place for {}", quote(hosts[i])));
    torus.hosts[place] = hosts[i];
  }
}

Torus torus_of(const Part& part) {
  const auto extents = part.at("dims").triple(1);
  Torus torus{{extents.begin(), extents.end()}, {true, true, true}, 1, part.list("nodes")};
  torus.check(part.where());
  for (const Part& region : part.find("regions") ? part.at("regions").elements() : std::vector<Part>())
    fill_region(region, torus);
  return torus;
}

Torus ring_of(const Part& part) {
  std::vector<std::string> hosts = part.list("nodes");
  if (hosts.empty()) part.fail("the ring has no nodes");
  return {{static_cast<std::uint32_t>(hosts.size())}, {true}, 1, std::move(hosts)};
}

Network tori_of(const Part& list, Torus (*read)(const Part&), const std::string& source) {
  Network network{source, {}, false, {}};
  std::size_t places = 0;
  for (const Part& one : list.elements()) {
    if ((places += network.tori.emplace_back(read(one)).hosts.size()) > max_links)
      one.fail(fmt::format("the network has more than {} places", max_links));
  }
  return network;
}

Part chosen_topology(const Part& root, const std::optional<std::string>& name) {
  const std::vector<Part> all = root.elements();
  std::vector<std::string> names;
  for (const Part& one : all) {
    if (name ? one.at("topology").text() == *name : one.says_yes("cluster_default") || all.size() == 1)
      return one;
    names.push_back(one.at("topology").text());
  }
  throw InputError(root.where(),
                   name ? "there is no topology " + quote(*name) : "no topology is the cluster's default",
                   printable(fmt::format("name one after the path, as in topology.yaml:NAME; there are: {}",
                                         fmt::join(names, " "))));
}

}  // namespace

Network read_slurm_yaml(LineReader& lines, const std::optional<std::string>& name) try {
  const std::string text = lines.rest(max_description_bytes);
  const std::string& source = lines.path();
  const Part root(YAML::Load(text), source);
  const Part topology = chosen_topology(root, name);
  if (const auto tree = topology.find("tree")) return tree_of(*tree, source);
  if (const auto blocks = topology.find("block")) return blocks_of(*blocks, source);
  if (const auto rings = topology.find("ring")) return tori_of(rings->at("rings"), ring_of, source);
  if (const auto tori = topology.find("torus3d")) return tori_of(tori->at("toruses"), torus_of, source);
  if (!topology.find("flat")) topology.fail("the topology is none of tree, block, ring, torus3d and flat");
  Network flat{source, {}, false, {}};
  for (const Part& other : name ? std::vector<Part>() : root.elements()) {
    if (flat.note.empty() && !other.find("flat"))
      flat.note = printable(fmt::format("the default topology of {0} is flat; '{0}:{1}' names another",
                                        source, other.at("topology").text()));
  }
  return flat;
} catch (const YAML::Exception& error) {
  throw InputError({lines.path(), static_cast<std::size_t>(std::max(0, error.mark.line) + 1)},
                   fmt::format("this is not valid YAML ({})", printable(error.msg)),
                   "correct it; inside {...} a host list needs quotes");
}

}  // namespace rankfit
