#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/numbering.hpp"
#include "core/prefix_tree.hpp"
#include "profiler/format/records/record.hpp"
#include "profiler/format/symbols/debug_info.hpp"

namespace rankfit {

/// The call paths of all ranks as the runtime wrote them, in one tree, and the names of their addresses.
class CodePaths {
 public:
  /// An address, or else a name, such as that of an MPI function.
  struct Step {
    const ModuleFile* module;
    std::uint64_t offset;
    std::vector<SourceLine> lines;  // outermost first; empty if nothing is known
  };

  /// Takes the "paths" and "modules" of a record. Returns the node of each of its path numbers.
  std::vector<PrefixTree::Node> add_paths(const Record& record);

  void add_symbols(const Record& record);

  /// Looks up in the files themselves what no "symbols" record has named, and returns the records for that.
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

/// The runtime writes '%' and two hex digits for each byte that is not plain ASCII.
std::string decoded_text(const Record& record, JsonValue text);

}  // namespace rankfit
