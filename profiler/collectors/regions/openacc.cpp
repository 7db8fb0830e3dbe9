#include <acc_prof.h>

#include <utility>

#include "profiler/collectors/common/collector.hpp"
#include "profiler/collectors/regions/regions.hpp"
#include "profiler/runtime/counting/call_timer.hpp"

// The collector for OpenACC's profiling interface. GCC's runtime names no source line, so the stack is
// unwound.
namespace rankfit::collectors::openacc {
namespace {

using runtime::precise_now;

constinit Regions regions;
std::atomic<bool> is_attached = false;

struct EventPair {
  acc_event_t start;
  acc_event_t end;
  const char* kind;
  bool has_bytes = false;
};
constexpr std::array event_pairs{
    EventPair{acc_ev_compute_construct_start, acc_ev_compute_construct_end, "compute"},
    EventPair{acc_ev_enter_data_start, acc_ev_enter_data_end, "enter data"},
    EventPair{acc_ev_exit_data_start, acc_ev_exit_data_end, "exit data"},
    EventPair{acc_ev_update_start, acc_ev_update_end, "update"},
    EventPair{acc_ev_wait_start, acc_ev_wait_end, "wait"},
    EventPair{.start = acc_ev_enqueue_upload_start,
              .end = acc_ev_enqueue_upload_end,
              .kind = "to device",
              .has_bytes = true},
    EventPair{.start = acc_ev_enqueue_download_start,
              .end = acc_ev_enqueue_download_end,
              .kind = "from device",
              .has_bytes = true}};

struct Open {
  Region* region;
  std::int64_t since;
};
constinit thread_local std::array<Open, event_pairs.size()> open_spans{};

void on_event(acc_prof_info* info, acc_event_info* event, acc_api_info* /*api*/) {
  if (!is_collecting() || thread_context.is_inside) return;
  for (std::size_t i = 0; i < event_pairs.size(); ++i) {
    Open& open = open_spans[i];
    if (info->event_type == event_pairs[i].start && is_measured()) {
      const Path path = path_of_caller();
      open = {&regions.at(event_pairs[i].kind, path, [&] { return path; }), precise_now()};
      open.region->count += 1;
      if (event_pairs[i].has_bytes) open.region->bytes += event->data_event.bytes;
    } else if (info->event_type == event_pairs[i].end && open.region != nullptr) {
      std::exchange(open.region, nullptr)->nanoseconds += precise_now() - open.since;
    }
  }
}

void write(runtime::PartFile& out) {
  regions.write(out << R"("openacc":{"state":")"
                    << name_of(is_attached ? schema::ToolState::attached : schema::ToolState::unused)
                    << "\",");
  out << "},";
}

[[gnu::constructor]] void load() { add_collector({.write_members = write}); }

}  // namespace
}  // namespace rankfit::collectors::openacc

extern "C" [[gnu::visibility("default")]] void entry_register(
    acc_prof_reg listen, acc_prof_reg /*forget*/,
    acc_prof_lookup_func /*look_up*/) __asm__("acc_register_library");

void entry_register(acc_prof_reg listen, acc_prof_reg /*forget*/, acc_prof_lookup_func /*look_up*/) {
  using namespace rankfit::collectors::openacc;
  if (is_attached.exchange(true)) return;  // a runtime may find it both by the preload and by ACC_PROFLIB
  for (const EventPair& span : event_pairs) {
    listen(span.start, on_event, acc_reg);
    listen(span.end, on_event, acc_reg);
  }
}
