#include <algorithm>

#include "profiler/format/records/decoder.hpp"
#include "profiler/parts/parts.hpp"

namespace rankfit::decode {
namespace {

using schema::EventKind;
using Shape = Stretch::Collective::Shape;

constexpr std::uint64_t last_time_of_day = std::uint64_t{1} << 62;
constexpr std::uint64_t longest_pause = std::uint64_t{1} << 56;

/// Reads the fields of one event in their order.
class EventFields {
 public:
  EventFields(const Record& record, JsonValue element) : record_(record) {
    simdjson::dom::array fields;
    if (element.get(fields) != simdjson::SUCCESS) record.fail("an event is not a list");
    next_ = fields.begin();
    end_ = fields.end();
  }

  template <class Number = std::uint64_t>
  Number number(std::string_view what, std::uint64_t most) {
    return static_cast<Number>(record_.number(take(), what, most));
  }

  /// One of `count`, or a wildcard.
  template <class Number>
  Number one_or_any(std::string_view what, std::uint64_t count) {
    const JsonValue field = take();
    std::int64_t value = 0;
    if (field.get(value) == simdjson::SUCCESS && value == schema::any) return schema::any;
    return static_cast<Number>(record_.number(field, what, count - 1));
  }

  std::string_view name() {
    std::string_view text;
    if (take().get(text) != simdjson::SUCCESS) record_.fail("a collective's name is not a string");
    return text;
  }

 private:
  JsonValue take() {
    if (next_ == end_) record_.fail("an event lacks some of its fields");
    return *next_++;
  }

  const Record& record_;
  simdjson::dom::array::iterator next_;
  simdjson::dom::array::iterator end_;
};

void read_collective(EventFields& fields, std::uint32_t ranks, RankEvent& event) {
  const std::string_view name = fields.name();
  event.shape = shape_of(name);
  const auto operation = std::ranges::find(operations(), name, &Operation::name);
  if (operation != operations().end() && !operation->is_stored_by_row()) event.operation = &*operation;
  event.communicator = fields.number<std::uint32_t>("communicator", UINT32_MAX);
  event.members = std::max(1U, fields.number<std::uint32_t>("member count", ranks));
  event.position = fields.number<std::uint32_t>("position", event.members - 1);
  event.number = fields.number<std::uint32_t>("number", UINT32_MAX);
  event.peer = fields.number<std::int32_t>("root", event.members - 1);
  event.amount = std::min(largest_block, fields.number("byte count", UINT64_MAX));
}

void read_fields(EventFields& fields, std::uint32_t ranks, RankEvent& event) {
  switch (event.kind) {
    case EventKind::send:
      event.peer = fields.number<std::int32_t>("peer", ranks - 1);
      event.lane = fields.number<std::int8_t>("lane", schema::lanes - 1);
      event.number = fields.number<std::uint32_t>("number", UINT32_MAX);
      event.amount = fields.number("byte count", UINT64_MAX);
      return;
    case EventKind::receive:
      event.peer = fields.one_or_any<std::int32_t>("peer", ranks);
      event.lane = fields.one_or_any<std::int8_t>("lane", schema::lanes);
      event.number = fields.number<std::uint32_t>("number", UINT32_MAX);
      return;
    case EventKind::wait:
      event.number = fields.number<std::uint32_t>("distance of a wait", UINT16_MAX);
      event.amount = fields.number("event count of a wait", event.number);
      return;
    case EventKind::collective:
      return read_collective(fields, ranks, event);
    case EventKind::block:
      event.peer = fields.one_or_any<std::int32_t>("member", ranks);
      event.amount = std::min(largest_block, fields.number("byte count", UINT64_MAX));
      return;
    case EventKind::other:
      return;
  }
}

}  // namespace

RankEvents events(const Record& record, std::uint32_t ranks, const PhaseSelection& phases) {
  const auto time_of_day = [&](const char* key) {
    return static_cast<std::int64_t>(record.number(key, last_time_of_day));
  };
  const auto is_set = [&](const char* key) { return record.has(key) && record.flag(key); };
  RankEvents result{rank(record, ranks), time_of_day("begin_ns"),
                    record.has("end_ns") ? std::optional(time_of_day("end_ns")) : std::nullopt,
                    is_set("from_start"), is_set("wildcards")};
  const simdjson::dom::array entries = record.list("events");
  result.events.reserve(entries.size());
  bool is_selected = phases.includes(std::string(parts::main_phase));
  std::int64_t time = result.begin;
  std::uint64_t completed = 0;
  for (const JsonValue element : entries) {
    if (element.is_string()) {
      is_selected = phases.includes(std::string(element.get_string().value()));
      continue;
    }
    EventFields fields(record, element);
    // A kind that only a later version knows is a call like any other.
    const auto kind =
        std::min<std::uint64_t>(fields.number("kind", UINT8_MAX), static_cast<int>(EventKind::other));
    RankEvent event{static_cast<EventKind>(kind), is_selected};
    event.time = time += fields.number<std::int64_t>("time", longest_pause);
    if (time > static_cast<std::int64_t>(last_time_of_day)) record.fail("the events' times are out of range");
    event.computing_ns = fields.number<std::int64_t>("time", longest_pause);
    read_fields(fields, ranks, event);
    // Each event is completed once, if at all.
    if (event.kind == EventKind::wait)
      completed += std::min<std::uint64_t>(event.amount, result.events.size());
    if (completed > 2 * result.events.size() + UINT16_MAX)
      record.fail("the waits complete more than was posted");
    result.events.push_back(event);
  }
  return result;
}

}  // namespace rankfit::decode
