#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "profiler/collectors/common/collector.hpp"
#include "profiler/collectors/common/shared_table.hpp"
#include "profiler/format/schema.hpp"
#include "profiler/parts/parts.hpp"
#include "profiler/runtime/counting/call_timer.hpp"

// The collector for timelines. Each thread has a buffer for its MPI calls and one for its samples, and so has
// each stream of a GPU. A full one counts what it drops.
namespace rankfit::collectors::trace {
namespace {

using runtime::PartFile;

constexpr std::size_t events_per_record = 20'000;

std::size_t capacity = 100'000;
std::int64_t origin = 0;           // on the clock of the events
std::int64_t origin_realtime = 0;  // the same moment, on a clock that hosts roughly share

/// Its thread may lengthen the last one while another thread writes it.
struct Event {
  std::int64_t begin;
  std::atomic<std::int64_t> end;
  std::uint64_t what;  // a path, or the address of a function's name
  runtime::Counter count;
};

/// What the events of a buffer are, and the record's field for them.
struct Track {
  schema::Kind kind;
  std::string_view field;
  bool has_names;
};
constexpr Track call_track{schema::Kind::trace, "calls", true};
constexpr Track sample_track{schema::Kind::trace, "samples", false};
constexpr Track stream_track{schema::Kind::stream, "work", true};

class Buffer {
 public:
  /// Repeats that follow within `gap`, such as polls, become one event.
  void add(std::uint64_t what, std::int64_t begin, std::int64_t end, std::int64_t gap) {
    const std::size_t size = size_.load(std::memory_order_relaxed);
    if (Event* last = size > 0 ? &events_[size - 1] : nullptr; last != nullptr && dropped_.get() == 0) {
      if (last->what == what && begin - last->end <= gap) return last->end = end, last->count.add(1);
      begin = std::max(begin, last->end.load());
    }
    if (size == capacity || (events_ == nullptr && !allocate())) return dropped_.add(1);
    events_[size].begin = begin;
    events_[size].end = end;
    events_[size].what = what;
    events_[size].count.add(1);
    size_.store(size + 1, std::memory_order_release);
  }

  void drop() { dropped_.add(1); }

  /// `write_owner` writes the fields that say whose it is.
  template <class WriteOwner>
  void write(PartFile& out, int rank, const Track& track, WriteOwner write_owner) const {
    const std::span<const Event> events(events_, size_.load());
    for (std::size_t first = 0; first < events.size() || (first == 0 && dropped_.get() > 0);
         first += events_per_record) {
      write_owner(begin_record(out, track.kind) << R"(,"rank":)" << rank);
      out << R"(,"dropped":)" << (first == 0 ? dropped_.get() : 0) << ",\"" << track.field << "\":[";
      std::string_view comma;
      for (const Event& event : events.subspan(first, std::min(events_per_record, events.size() - first))) {
        if (event.end < rank_start()) continue;
        const std::int64_t begin = std::max({event.begin, origin, rank_start()});
        out << std::exchange(comma, ",") << "[" << begin - origin << ","
            << std::max<std::int64_t>(0, event.end - begin) << ",";
        // NOLINTNEXTLINE(*-int-to-ptr)
        track.has_names ? write_text(out, reinterpret_cast<const char*>(event.what))
                        : void(out << event.what);
        out << "," << event.count.get() << "]";
      }
      out << "]}\n";
    }
  }

 private:
  bool allocate() {
    void* memory = ::mmap(nullptr, capacity * sizeof(Event), PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory != MAP_FAILED) events_ = static_cast<Event*>(memory);  // NOLINT(*-int-to-ptr)
    return events_ != nullptr;
  }

  Event* events_ = nullptr;
  std::atomic<std::size_t> size_ = 0;
  runtime::Counter dropped_;
};

constinit std::array<Buffer, most_threads> calls;
constinit std::array<Buffer, most_threads> samples;

/// By GPU and stream.
constinit SharedTable<Buffer, 1024> streams;

/// The first ones, and the latest: clocks drift apart in between.
struct SyncPoint {
  std::atomic<std::uint64_t> number;  // from 1; 0 while it is being changed
  std::int64_t begin;
  std::int64_t end;
};
constexpr std::size_t sync_points_kept = 32;
constinit std::array<SyncPoint, 2 * sync_points_kept> sync_points{};
std::atomic<std::uint64_t> sync_point_count = 0;

void note_call(const char* name, std::int64_t begin, std::int64_t end) {
  constexpr std::int64_t poll_gap = 5'000;
  const std::string_view function = name;
  const bool polls = function.starts_with("MPI_Test") || function.ends_with("probe");
  if (const Thread* thread = this_thread())
    calls[thread->number].add(reinterpret_cast<Address>(name), begin, end, polls ? poll_gap : -1);
}

void note_sync_point(std::int64_t begin, std::int64_t end) {
  const std::uint64_t earlier = sync_point_count++;
  SyncPoint& sync_point =
      sync_points[earlier < sync_points_kept ? earlier : sync_points_kept + earlier % sync_points_kept];
  sync_point.number = 0;
  sync_point.begin = begin;
  sync_point.end = end;
  sync_point.number = earlier + 1;
}

/// A sample stands for the time before it.
void note_sample(const Thread& thread, std::int64_t time, std::int64_t nanoseconds, Path path) {
  samples[thread.number].add(path, time - nanoseconds, time, nanoseconds);
}

void note_gpu_work(GpuStream stream, const char* name, std::int64_t begin, std::int64_t end) {
  Buffer& buffer = streams[streams.find(stream.gpu, stream.number)].value;
  &buffer == &streams[0].value ? buffer.drop() : buffer.add(reinterpret_cast<Address>(name), begin, end, -1);
}

void write(PartFile& out, int rank) {
  begin_record(out, schema::Kind::clock)
      << R"(,"rank":)" << rank << R"(,"origin_ns":)" << origin_realtime << R"(,"meetings":[)";
  std::string_view comma;
  for (const SyncPoint& sync_point : sync_points) {
    const std::uint64_t number = sync_point.number;
    const auto [begin, end] = std::pair(sync_point.begin, sync_point.end);
    if (number != 0 && number == sync_point.number)
      out << std::exchange(comma, ",") << "[" << number << "," << begin - origin << "," << end - origin
          << "]";
  }
  out << "]}\n";
  for (std::uint32_t thread = 0; thread < thread_count(); ++thread) {
    const auto write_thread = [&](PartFile& record) { record << R"(,"thread":)" << thread; };
    calls[thread].write(out, rank, call_track, write_thread);
    samples[thread].write(out, rank, sample_track, write_thread);
  }
  for (std::uint32_t number = 0; number <= streams.size(); ++number) {
    streams[number].value.write(out, rank, stream_track, [&](PartFile& record) {
      record << R"(,"gpu":)" << streams[number].first << R"(,"stream":)" << streams[number].second;
    });
  }
}

[[gnu::constructor]] void load() {
  static constexpr runtime::TraceHooks state{note_call, note_sync_point};
  const char* limit = std::getenv(parts::trace_variable);
  if (const long events = limit != nullptr ? std::atol(limit) : 0;
      events > 0 && events <= parts::most_trace_events)
    capacity = events;
  timespec now{};
  ::clock_gettime(CLOCK_REALTIME, &now);
  origin = runtime::precise_now();
  origin_realtime = now.tv_sec * 1'000'000'000 + now.tv_nsec;
  add_collector(
      {.write_records = write, .note_sample = note_sample, .note_gpu_work = note_gpu_work, .trace = &state});
}

}  // namespace
}  // namespace rankfit::collectors::trace
