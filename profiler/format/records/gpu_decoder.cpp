#include "core/text.hpp"
#include "profiler/format/records/decoder.hpp"
#include "profiler/format/symbols/demangle.hpp"

namespace rankfit::decode {

NcclCounts nccl_counts(const Record& record, std::uint32_t ranks) {
  const auto size = static_cast<std::uint32_t>(record.number("size", max_ranks));
  if (size == 0) record.fail("the communicator has no members");
  const auto position_in = [&](JsonValue value, std::string_view what) {
    return static_cast<std::uint32_t>(record.number(value, what, size - 1));
  };
  const auto volume_of = [&](JsonValue bytes, JsonValue count) {
    return Volume{record.number(bytes, "byte count"), record.number(count, "count")};
  };
  NcclCounts counts{rank(record, ranks), record.text("communicator"), size,
                    position_in(record.field("position"), "position"), phase(record)};
  for (const JsonValue element : record.list("sends")) {
    const auto entry = record.tuple<3>(element, "peer, bytes, messages");
    counts.sends.push_back({position_in(entry[0], "peer"), volume_of(entry[1], entry[2])});
  }
  for (const JsonValue element : record.list("collectives")) {
    const auto entry = record.tuple<4>(element, "operation, root, bytes, calls");
    counts.collectives.push_back(
        {find_by_name(schema::nccl_operations, name_in(record, entry[0]), "collective", record.where()).value,
         position_in(entry[1], "root"), volume_of(entry[2], entry[3])});
  }
  return counts;
}

RankCuda cuda(const Record& record, const RankCode& code) {
  RankCuda cuda{value_named(schema::tool_states, record.text_view("state")),
                record.has("fault") ? name_in(record, record.field("fault")) : "",
                seconds_in(record, record.field("busy_ns")),
                record.has("unreported_ns") ? seconds_in(record, record.field("unreported_ns")) : 0,
                record.number("dropped")};
  for (const JsonValue element : record.list("entries")) {
    const auto entry = record.tuple<6>(element, "kind, name, path, count, time, bytes");
    if (const auto work = value_named(schema::gpu_works, name_in(record, entry[0]))) {
      cuda.totals.push_back({code.rank, *work, demangled(name_in(record, entry[1])),
                             path_in(record, entry[2], code.paths), record.number(entry[3], "count"),
                             seconds_in(record, entry[4]), record.number(entry[5], "byte count")});
    }
  }
  return cuda;
}

RankGpus gpus(const Record& record) {
  RankGpus gpus{static_cast<std::uint32_t>(record.number("visible", UINT16_MAX))};
  for (const JsonValue element : record.list("used")) {
    const auto entry = record.tuple<3>(element, "number, address, near CPUs");
    gpus.used.push_back({static_cast<std::uint32_t>(record.number(entry[0], "GPU", UINT16_MAX)),
                         name_in(record, entry[1]), name_in(record, entry[2])});
  }
  return gpus;
}

}  // namespace rankfit::decode
