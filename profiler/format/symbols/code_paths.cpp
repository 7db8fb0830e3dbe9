#include "profiler/format/symbols/code_paths.hpp"

#include <algorithm>
#include <utility>

#include "core/parallel.hpp"
#include "profiler/format/encoder.hpp"

namespace rankfit {
namespace {

constexpr std::size_t offsets_per_record = 4096;

struct Batch {
  std::uint32_t module;
  std::vector<std::uint64_t> offsets;
  ResolvedOffsets resolved{};
};

}  // namespace

std::vector<PrefixTree::Node> CodePaths::add_paths(const RankPaths& paths) {
  std::vector<std::uint32_t> modules;
  modules.reserve(paths.modules.size());
  for (const ModuleFile& module : paths.modules) modules.push_back(modules_.of(module));
  std::vector<PrefixTree::Node> nodes{PrefixTree::root};
  nodes.reserve(paths.entries.size() + 1);
  for (const RankPaths::Entry& entry : paths.entries) {
    const Place place = entry.module == RankPaths::no_module
                            ? Place(no_module, names_.of(paths.names[entry.offset]))
                            : Place(modules[entry.module], entry.offset);
    nodes.push_back(tree_.child(nodes[entry.parent], places_.of(place)));
  }
  return nodes;
}

void CodePaths::add_symbols(ModuleSymbols symbols) {
  const std::uint32_t module = modules_.of(symbols.module);
  if (symbols.fault) faults_[symbols.module.path] = *symbols.fault;
  for (ModuleSymbols::Place& place : symbols.places) lines_[{module, place.offset}] = std::move(place.lines);
}

std::string CodePaths::resolve() {
  std::vector<Place> missing;
  for (std::uint32_t number = 0; number < places_.size(); ++number) {
    if (places_[number].first != no_module && !lines_.contains(places_[number]))
      missing.push_back(places_[number]);
  }
  std::ranges::sort(missing);
  std::vector<Batch> batches;
  for (const Place& place : missing) {
    if (batches.empty() || batches.back().module != place.first ||
        batches.back().offsets.size() == offsets_per_record)
      batches.push_back({place.first, {}});
    batches.back().offsets.push_back(place.second);
  }
  constexpr int most_threads = 16;  // each holds a module's debugging information
  with_threads(std::min({most_threads, available_threads(), static_cast<int>(batches.size()) + 1}), [&] {
    parallel_for(batches.size(), [&](std::size_t i) {
      batches[i].resolved = resolve_offsets(modules_[batches[i].module], batches[i].offsets);
    });
  });
  std::string records;
  for (Batch& batch : batches) {
    ModuleSymbols symbols{modules_[batch.module]};
    if (!batch.resolved.fault.empty()) symbols.fault = batch.resolved.fault;
    for (std::size_t i = 0; i < batch.offsets.size(); ++i)
      symbols.places.push_back({batch.offsets[i], std::move(batch.resolved.lines[i])});
    records += encode_record(symbols);
    add_symbols(std::move(symbols));
  }
  return records;
}

CodePaths::Step CodePaths::step(PrefixTree::Node node) const {
  const Place& place = places_[tree_.key(node)];
  if (place.first == no_module) return {nullptr, 0, {{names_[place.second], "", 0}}};
  const auto lines = lines_.find(place);
  return {&modules_[place.first], place.second,
          lines != lines_.end() ? lines->second : std::vector<SourceLine>()};
}

}  // namespace rankfit
