#include "profiler/format/symbols/code_paths.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "core/parallel.hpp"
#include "core/text.hpp"

namespace rankfit {
namespace {

constexpr std::size_t offsets_per_record = 4096;

/// An offset that lies in no file can come of a wrong guess at a frame, and is harmless.
constexpr std::uint64_t highest_offset = (std::uint64_t{1} << 48) - 1;

struct Batch {
  std::uint32_t module;
  std::vector<std::uint64_t> offsets;
  ResolvedOffsets resolved{};
};

std::string symbols_record(const ModuleFile& module, const Batch& batch) {
  nlohmann::ordered_json record{{"kind", "symbols"},
                                {"module", {percent_encoded(module.path), module.stamp}}};
  if (!batch.resolved.fault.empty()) record["fault"] = batch.resolved.fault;
  Numbering<std::string> names;
  nlohmann::ordered_json places = nlohmann::ordered_json::array();
  for (std::size_t i = 0; i < batch.offsets.size(); ++i) {
    places.push_back({batch.offsets[i]});
    for (const SourceLine& line : batch.resolved.lines[i])
      places.back().push_back({names.of(line.function), names.of(line.file), line.line});
  }
  record["names"] = nlohmann::ordered_json::array();
  for (std::uint32_t name = 0; name < names.size(); ++name) record["names"].push_back(names[name]);
  record["places"] = std::move(places);
  return record.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + "\n";
}

ModuleFile module_in(const Record& record, JsonValue element) {
  const auto pair = record.tuple<2>(element, "path, stamp");
  return {decoded_text(record, pair[0]), decoded_text(record, pair[1])};
}

}  // namespace

std::string decoded_text(const Record& record, JsonValue text) {
  if (!text.is_string()) record.fail("a name is not a string");
  return percent_decoded(text.get_string().value());
}

std::vector<PrefixTree::Node> CodePaths::add_paths(const Record& record) {
  constexpr std::uint32_t deepest = 1024;
  std::vector<std::uint32_t> modules;
  for (const JsonValue element : record.list("modules"))
    modules.push_back(modules_.of(module_in(record, element)));
  std::vector<PrefixTree::Node> nodes{PrefixTree::root};
  for (const JsonValue element : record.list("paths")) {
    const bool is_named = element.is_array() && element.get_array().size() == 2;
    std::array<JsonValue, 3> entry;
    if (is_named) std::ranges::copy(record.tuple<2>(element, "parent, name"), entry.begin());
    if (!is_named) entry = record.tuple<3>(element, "parent, module, offset");
    const PrefixTree::Node parent = nodes[record.number(entry[0], "parent", nodes.size() - 1)];
    if (tree_.depth(parent) >= deepest) record.fail(fmt::format("a call path has over {} frames", deepest));
    if (!is_named && modules.empty()) record.fail("the record has paths, but no modules");
    const Place place = is_named ? Place(no_module, names_.of(decoded_text(record, entry[1])))
                                 : Place(modules[record.number(entry[1], "module", modules.size() - 1)],
                                         record.number(entry[2], "offset", highest_offset));
    nodes.push_back(tree_.child(parent, places_.of(place)));
  }
  return nodes;
}

void CodePaths::add_symbols(const Record& record) {
  const std::uint32_t module = modules_.of(module_in(record, record.field("module")));
  if (record.has("fault")) faults_[modules_[module].path] = record.text("fault");
  const std::vector<std::string> names = record.texts("names");
  for (const JsonValue place : record.list("places")) {
    simdjson::dom::array items;
    if (place.get(items) != simdjson::SUCCESS || items.size() == 0 || (items.size() > 1 && names.empty()))
      record.fail("an entry is not of the form [offset, line...]");
    auto item = items.begin();
    std::vector<SourceLine>& lines = lines_[{module, record.number(*item, "offset", highest_offset)}] = {};
    while (++item != items.end()) {
      const auto line = record.tuple<3>(*item, "function, file, line");
      lines.push_back({names[record.number(line[0], "name", names.size() - 1)],
                       names[record.number(line[1], "name", names.size() - 1)],
                       static_cast<std::uint32_t>(record.number(line[2], "line", UINT32_MAX))});
    }
  }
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
    const ModuleFile& module = modules_[batch.module];
    records += symbols_record(module, batch);
    if (!batch.resolved.fault.empty()) faults_[module.path] = batch.resolved.fault;
    for (std::size_t i = 0; i < batch.offsets.size(); ++i)
      lines_[{batch.module, batch.offsets[i]}] = std::move(batch.resolved.lines[i]);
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
