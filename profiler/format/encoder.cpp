#include "profiler/format/encoder.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "core/containers/numbering.hpp"
#include "core/text.hpp"
#include "profiler/format/schema.hpp"

namespace rankfit {

std::string encode_record(const Hang& hang) {
  return fmt::format(R"({},"timeout_ns":{:.0f},"aborted":{}}}{})", record_start(schema::Kind::hang),
                     hang.timeout * 1e9, hang.was_aborted, '\n');
}

std::string encode_record(const ModuleSymbols& symbols) {
  nlohmann::ordered_json record{{"kind", name_of(schema::Kind::symbols)},
                                {"module", {percent_encoded(symbols.module.path), symbols.module.stamp}}};
  if (symbols.fault) record["fault"] = *symbols.fault;
  Numbering<std::string> names;
  nlohmann::ordered_json places = nlohmann::ordered_json::array();
  for (const ModuleSymbols::Place& place : symbols.places) {
    places.push_back({place.offset});
    for (const SourceLine& line : place.lines)
      places.back().push_back({names.of(line.function), names.of(line.file), line.line});
  }
  record["names"] = nlohmann::ordered_json::array();
  for (std::uint32_t name = 0; name < names.size(); ++name) record["names"].push_back(names[name]);
  record["places"] = std::move(places);
  return record.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + "\n";
}

}  // namespace rankfit
