#pragma once

#include <cstddef>
#include <cstdint>

// Versions 4 and 5 of the profiler interface of NCCL and RCCL, as far as the plugin reads them. NCCL's
// packages have no header for it.
namespace rankfit::nccl {

using Result = int;
inline constexpr Result success = 0;

/// The types of event, which are also their bits in the mask.
inline constexpr int collective_event = 1 << 1;
inline constexpr int p2p_event = 1 << 2;
inline constexpr int group_call_event = 1 << 8;
inline constexpr int collective_call_event = 1 << 9;

struct Collective {
  std::uint64_t sequence_number;
  const char* function;
  const void* send_buffer;
  void* receive_buffer;
  std::size_t count;
  int root;
  const char* datatype;
  std::uint8_t channels;
  std::uint8_t warps;
  const char* algorithm;
};

struct PointToPoint {
  const char* function;
  void* buffer;
  const char* datatype;
  std::size_t count;
  int peer;
};

struct CollectiveCall {
  const char* function;
  std::size_t count;
  const char* datatype;
  int root;
};

struct GroupCall {
  bool is_captured;  // into a CUDA graph
};

/// The versions differ in the width of `type`. Only version 5 has the events of calls.
template <class Type>
struct Event {
  Type type;
  void* parent;
  int rank;
  union {
    Collective collective;
    PointToPoint p2p;
    CollectiveCall collective_call;
    GroupCall group_call;
  };
};
using Event4 = Event<std::uint8_t>;
using Event5 = Event<std::uint64_t>;
static_assert(offsetof(Event4, p2p.peer) == 56 && offsetof(Event5, collective.algorithm) == 88);

using Init4 = Result(void** context, int* mask, const char* name, std::uint64_t id, int nodes, int ranks,
                     int rank, void* logger);
using Init5 = Result(void** context, std::uint64_t id, int* mask, const char* name, int nodes, int ranks,
                     int rank, void* logger);

template <class Init, class AnEvent>
struct Profiler {
  const char* name;
  Init* init;
  Result (*start_event)(void* context, void** handle, AnEvent* event);
  Result (*stop_event)(void* handle);
  Result (*record_event_state)(void* handle, int state, void* arguments);
  Result (*finalize)(void* context);
};

}  // namespace rankfit::nccl
