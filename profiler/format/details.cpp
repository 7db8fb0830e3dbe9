#include "profiler/format/details.hpp"

#include <algorithm>
#include <iterator>

#include "profiler/format/records/decoder.hpp"
#include "profiler/format/records/record.hpp"

namespace rankfit {

void read_details(LineReader& lines, std::uint32_t ranks, const DetailVisitor& visitor) {
  while (const auto line = lines.next()) {
    const Record record(*line, lines);
    if (const auto kind = record.kind()) decode::details(*kind, record, ranks, visitor);
  }
}

bool read_code_paths(LineReader& lines, CodePaths& paths) {
  bool found = false;
  while (const auto line = lines.next()) {
    if (const auto kind = leading_kind(*line); kind != schema::Kind::code && kind != schema::Kind::stacks)
      continue;
    paths.add_paths(decode::paths(Record(*line, lines)));
    found = true;
  }
  return found;
}

std::vector<CounterReading> read_counters(LineReader& lines) {
  std::vector<CounterReading> readings;
  while (const auto line = lines.next()) {
    if (const Record record(*line, lines); record.kind() == schema::Kind::counters)
      std::ranges::move(decode::counter_readings(record), std::back_inserter(readings));
  }
  return readings;
}

}  // namespace rankfit
