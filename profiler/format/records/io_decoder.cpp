#include <span>

#include "profiler/format/records/decoder.hpp"

namespace rankfit::decode {
namespace {

/// Nothing for a kind of call that only another version knows.
std::optional<IoCount> io_count_in(const Record& record, std::span<const JsonValue, 5> items,
                                   std::uint32_t rank) {
  const auto interface = value_named(schema::io_interfaces, name_in(record, items[0]));
  const auto operation = value_named(schema::io_operations, name_in(record, items[1]));
  if (!interface || !operation) return std::nullopt;
  return IoCount{rank,
                 *interface,
                 *operation,
                 record.number(items[2], "call count"),
                 record.number(items[3], "byte count"),
                 seconds_in(record, items[4])};
}

}  // namespace

RankIo io(const Record& record, std::uint32_t rank) {
  RankIo io;
  for (const JsonValue element : record.list("entries")) {
    const auto entry = record.tuple<5>(element, "interface, operation, calls, bytes, time");
    if (const auto count = io_count_in(record, entry, rank)) io.counts.push_back(*count);
  }
  return io;
}

RankIoUses io_uses(const Record& record, const RankCode& code) {
  RankIoUses io{record.number("dropped")};
  for (const JsonValue name : record.list("files")) io.files.push_back(name_in(record, name));
  for (const JsonValue element : record.list("entries")) {
    const auto entry =
        record.tuple<8>(element, "thread, path, file, interface, operation, calls, bytes, time");
    if (io.files.empty()) record.fail("the record has I/O, but no files");
    if (const auto count = io_count_in(record, std::span(entry).last<5>(), code.rank)) {
      io.uses.push_back({*count, path_in(record, entry[1], code.paths),
                         static_cast<std::uint32_t>(record.number(entry[2], "file", io.files.size() - 1))});
    }
  }
  return io;
}

}  // namespace rankfit::decode
