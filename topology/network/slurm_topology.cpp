#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>

#include "core/parameter.hpp"
#include "core/text.hpp"
#include "topology/allocation/host_list.hpp"
#include "topology/network/network_file.hpp"

namespace rankfit {
namespace {

constexpr std::string_view known_keys =
    "switchname switches nodes linkspeed level blockname blockindex blocksize blocksizes aggregatedblock "
    "ringname ringindex ringsize";
constexpr int deepest_include = 8;

/// The "Key=value" pairs of one definition.
class Definition {
 public:
  Definition(std::string_view text, Where where) : where_(std::move(where)) {
    const auto pieces = split(text, '=');
    std::string_view key = pieces.front();
    if (pieces.size() == 1) fail(quote(text) + " is not a definition");
    for (std::size_t i = 1; i < pieces.size(); ++i) {
      // All but the last piece end in the next key.
      const std::size_t end = i + 1 == pieces.size() ? pieces[i].size() : pieces[i].find_last_of(blanks) + 1;
      std::string_view value = trim(pieces[i].substr(0, end));
      if (value.size() > 1 && value.starts_with('"') && value.ends_with('"'))
        value = value.substr(1, value.size() - 2);
      if (std::ranges::count(words(known_keys), lowercase(key)) == 0) fail("unknown key " + quote(key));
      if (!values_.try_emplace(lowercase(key), value == "(null)" ? "" : value).second)
        fail(quote(key) + " is given twice");
      key = pieces[i].substr(end);
    }
  }

  const Where& where() const { return where_; }
  bool has(const std::string& key) const { return values_.contains(key); }
  std::string value(const std::string& key) const { return has(key) ? values_.at(key) : ""; }
  std::vector<std::string> list(const std::string& key) const { return expand_host_list(value(key), where_); }

  [[noreturn]] void fail(const std::string& cause) const {
    throw InputError(
        where_, cause,
        "write 'SwitchName=s Nodes=LIST', 'SwitchName=s Switches=LIST' or 'BlockName=b Nodes=LIST'");
  }

 private:
  Where where_;
  std::map<std::string, std::string> values_;
};

class TopologyConf {
 public:
  void read(LineReader& lines, int depth) {
    while (const auto first = lines.next_uncommented()) {
      const Where where = lines.where();
      std::string text(*first);
      while (text.ends_with('\\')) {
        text.pop_back();
        const auto rest = lines.next_uncommented();
        if (!rest)
          lines.fail("the last line is continued, but nothing follows",
                     "copy the file again if it was cut short");
        // The reader has trimmed the blank that sets a new key apart.
        if (rest->find('=') < rest->find_first_of(blanks)) text += ' ';
        text += *rest;
      }
      if (lowercase(words(text).front()) == "include") {
        include(trim(std::string_view(text).substr(std::string_view("include").size())), where, depth);
      } else {
        define({text, where});
      }
    }
  }

  Network finish(const std::string& source) && {
    if (kinds_.size() > 1)
      throw InputError({source}, fmt::format("the file mixes {}", fmt::join(kinds_, " and ")),
                       "keep the kind that Slurm's TopologyPlugin uses");
    if (!rings_.empty()) return {source, {}, false, std::move(rings_)};
    if (switches_.empty())
      throw InputError({source}, "the file defines no switch or block",
                       fmt::format("give one that does, or '{} none'", Parameter::network));
    if (sizes_.empty()) sizes_.assign(printed_sizes_.begin(), printed_sizes_.end());
    if (kinds_.contains("blocks")) switches_.join_blocks(sizes_, sizes_where_);
    return std::move(switches_).finish(source);
  }

 private:
  void include(std::string_view file, const Where& where, int depth) {
    if (depth == deepest_include)
      throw InputError(where, "the files include each other", "remove an Include line");
    std::optional<LineReader> inner;
    try {
      inner.emplace(std::filesystem::path(where.source).parent_path() / file);
    } catch (const InputError& error) {
      throw InputError(where, error);
    }
    read(*inner, depth + 1);
  }

  void define(const Definition& line) {
    const auto size_of = [&](std::string_view text) {
      return parse_number(text, 1, max_hosts, "block size", line.where());
    };
    if (line.has("blocksize") || line.has("blocksizes")) sizes_where_ = line.where();
    if (line.has("blocksize")) printed_sizes_.insert(size_of(line.value("blocksize")));
    const std::string sizes = line.value("blocksizes");
    for (const std::string_view size : words(sizes, ", ")) sizes_.push_back(size_of(size));
    if (line.has("switchname")) {
      kinds_.insert("switches");
      // scontrol, which alone prints levels, lists all the nodes below an upper switch too.
      const bool is_upper = !line.value("switches").empty();
      if (is_upper && line.has("nodes") && !line.has("level"))
        line.fail("a switch has both Nodes and Switches");
      switches_.add(line.value("switchname"), line.list(is_upper ? "" : "nodes"), line.list("switches"),
                    line.where());
    } else if (line.has("blockname")) {
      kinds_.insert("blocks");
      switches_.add(line.value("blockname"), line.list("nodes"), {}, line.where());
    } else if (line.has("ringname")) {
      kinds_.insert("rings");
      std::vector<std::string> hosts = line.list("nodes");
      if (hosts.empty() || (ring_hosts_ += hosts.size()) > max_links)
        line.fail("a ring has no nodes, or the rings have too many");
      rings_.push_back({{static_cast<std::uint32_t>(hosts.size())}, {true}, 1, std::move(hosts)});
    } else if (!line.has("aggregatedblock") && !line.has("blocksizes")) {
      line.fail("the line names no switch, block or ring");
    }
  }

  SwitchList switches_;
  std::vector<Torus> rings_;
  std::size_t ring_hosts_ = 0;
  std::set<std::string> kinds_;
  std::vector<std::uint32_t> sizes_;
  std::set<std::uint32_t> printed_sizes_;  // scontrol gives one for each block
  Where sizes_where_;
};

}  // namespace

Network read_slurm_topology(LineReader& lines) {
  TopologyConf conf;
  conf.read(lines, 0);
  return std::move(conf).finish(lines.path());
}

}  // namespace rankfit
