#include "profiler/runtime/recording/event_records.hpp"

#include <utility>

#include "profiler/parts/parts.hpp"
#include "profiler/runtime/counting/event_log.hpp"

namespace rankfit::runtime {
namespace {

void write_fields(PartFile& out, const Event& event) {
  switch (event.kind) {
    case EventKind::send:
      out << "," << event.peer << "," << int{event.lane} << "," << event.number << "," << event.amount;
      return;
    case EventKind::receive:
      out << "," << event.peer << "," << int{event.lane} << "," << event.number;
      return;
    case EventKind::collective:
      out << ",\"" << event.operation << "\"," << event.communicator << "," << event.members << ","
          << event.position << "," << event.number << "," << event.peer << "," << event.amount;
      return;
    case EventKind::block:
      out << "," << event.peer << "," << event.amount;
      return;
    case EventKind::wait:
      out << "," << event.number << "," << event.amount;
      return;
    case EventKind::other:
      return;
  }
}

}  // namespace

void write_events(PartFile& out, int rank) {
  EventLog* log = EventLog::instance();
  if (log == nullptr) return;
  log->for_each_stretch([&](const EventLog::Stretch& stretch, std::span<const LoggedEvent> events) {
    begin_record(out, schema::Kind::events) << R"(,"rank":)" << rank << R"(,"begin_ns":)" << stretch.begin;
    if (stretch.end != EventLog::end_of_run) out << R"(,"end_ns":)" << stretch.end;
    if (stretch.begin == log->start_time()) out << R"(,"from_start":true)";
    if (!EventLog::has_receive_numbers()) out << R"(,"wildcards":true)";
    out << R"(,"events":[)";
    std::int64_t time = stretch.begin;
    std::string_view phase = parts::main_phase;
    for (const LoggedEvent& logged : events) {
      if (&logged != events.data()) out << ",";
      if (std::exchange(phase, logged.phase->name) != logged.phase->name)
        out << logged.phase->json_name << ",";
      out << "[" << static_cast<int>(logged.event.kind) << ","
          << logged.time - std::exchange(time, logged.time) << "," << logged.computing_ns;
      write_fields(out, logged.event);
      out << "]";
    }
    out << "]}\n";
  });
}

}  // namespace rankfit::runtime
