#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/containers/numbering.hpp"
#include "core/containers/prefix_tree.hpp"
#include "profiler/format/symbols/debug_info.hpp"

namespace rankfit {

/// The call paths of one rank. Path 0 is the root, and path N is entry N - 1.
struct RankPaths {
  static constexpr std::uint32_t no_module = UINT32_MAX;

  struct Entry {
    std::uint32_t parent;  // an earlier path
    std::uint32_t module;  // a position in `modules`, or `no_module`
    std::uint64_t offset;  // in the module; without one, a position in `names`
  };

  std::vector<ModuleFile> modules;
  std::vector<std::string> names;
  std::vector<Entry> entries;
};

/// The source lines of some offsets in one module.
struct ModuleSymbols {
  struct Place {
    std::uint64_t offset;
    std::vector<SourceLine> lines;
  };

  ModuleFile module;
  std::optional<std::string> fault{};  // why the module has no names
  std::vector<Place> places{};
};

/// The call paths of all ranks as the runtime wrote them, in one tree, and the names of their addresses.
class CodePaths {
 public:
  /// An address, or else a name, such as that of an MPI function.
  struct Step {
    const ModuleFile* module;
    std::uint64_t offset;
    std::vector<SourceLine> lines;  // outermost first; empty if nothing is known
  };

  /// Returns the node of each of the rank's path numbers.
  std::vector<PrefixTree::Node> add_paths(const RankPaths& paths);

  void add_symbols(ModuleSymbols symbols);

  /// Looks up in the files themselves what `add_symbols` has not named, and returns the records for that.
  std::string resolve();

  const PrefixTree& tree() const { return tree_; }
  Step step(PrefixTree::Node node) const;

  /// For each module that has no names, why.
  const std::map<std::string, std::string>& faults() const { return faults_; }

 private:
  using Place = std::pair<std::uint32_t, std::uint64_t>;  // a module and an offset, or `no_module` and a name
  static constexpr std::uint32_t no_module = UINT32_MAX;

  PrefixTree tree_;
  Numbering<ModuleFile> modules_;
  Numbering<std::string> names_;
  Numbering<Place> places_;
  std::map<Place, std::vector<SourceLine>> lines_;
  std::map<std::string, std::string> faults_;
};

}  // namespace rankfit
