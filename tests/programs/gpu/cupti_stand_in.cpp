// Plays CUPTI's part: callbacks on the caller's thread, and full buffers from a thread of its own.
//   STAND_IN_CUPTI  "held" by another tool, "future" for an unknown version, or "full" to drop every other
//   record
#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <string_view>
#include <thread>
#include <utility>

#include "profiler/collectors/cuda/cupti_types.hpp"
#include "stand_in_tool.hpp"

using namespace rankfit::cupti;

namespace {

/// Real records are longer than the part that the collector declares.
constexpr std::size_t record_size = 216;

struct Buffer {
  std::uint8_t* start = nullptr;
  std::size_t size = 0, used = 0;
};

const std::string_view fault = getenv("STAND_IN_CUPTI") ? getenv("STAND_IN_CUPTI") : "";
Callback* callback;
bool is_enabled[call_count];
BufferRequest* request;
BufferReturn* give_back;
std::mutex mutex;
Buffer buffer;
std::thread& courier = *new std::thread;
std::size_t records, dropped;

Domain domain_of(std::uint32_t id) { return id >= driver_launch ? Domain::driver : Domain::runtime; }

void on_call(Call call, bool enters, std::uint32_t correlation_id) {
  const CallbackData data{.site = enters ? Site::enter : Site::exit, .correlation_id = correlation_id};
  if (is_enabled[call]) callback(nullptr, domain_of(call), call, &data);
}

void send_buffer() {
  if (courier.joinable()) courier.join();
  if (buffer.start != nullptr)
    courier = std::thread(
        [full = std::exchange(buffer, {})] { give_back(nullptr, 0, full.start, full.size, full.used); });
}

void on_work(const Work& work) {
  const std::scoped_lock lock(mutex);
  if (fault == "full" && ++records % 2 == 0) return void(__atomic_add_fetch(&dropped, 1, __ATOMIC_SEQ_CST));
  std::size_t most_records = 0;
  if (buffer.used + record_size > buffer.size)
    send_buffer(), request(&buffer.start, &buffer.size, &most_records);
  void* record =
      std::memset(buffer.start + std::exchange(buffer.used, buffer.used + record_size), 0xee, record_size);
  const std::uint64_t end = work.start + work.nanoseconds;
  if (work.call == launch)
    *static_cast<Kernel*>(record) = {.kind = Kind::concurrent_kernel,
                                     .start = work.start,
                                     .end = end,
                                     .device = work.device,
                                     .stream = work.stream,
                                     .correlation_id = work.correlation_id,
                                     .name = work.name};
  else
    *static_cast<Transfer*>(record) = {work.call == copy ? Kind::memcpy : Kind::memset,
                                       CopyKind{work.copy_kind},
                                       pageable_memory,
                                       3,
                                       0,
                                       work.bytes,
                                       work.start,
                                       end,
                                       work.device,
                                       1,
                                       work.stream,
                                       work.correlation_id};
}

}  // namespace

extern "C" {
Result cuptiGetVersion(std::uint32_t* version) {
  return *version = fault == "future" ? 150000 : 130001, success;
}
Result cuptiGetResultString(Result, const char** text) { return *text = "CUPTI_ERROR_UNKNOWN", success; }
Result cuptiGetTimestamp(std::uint64_t* time) { return *time = gpu_now(), success; }
Result cuptiSubscribe(void** subscriber, Callback* function, void*) {
  if (fault == "held") return has_another_subscriber;
  return *subscriber = &callback, callback = function, stand_in_tool.on_call = on_call, success;
}
Result cuptiUnsubscribe(void*) { return stand_in_tool.on_call = nullptr, success; }
Result cuptiGetCallbackName(Domain domain, std::uint32_t id, const char** name) {
  return id < call_count && domain_of(id) == domain ? *name = callback_names[id], success : 1;
}
Result cuptiEnableCallback(std::uint32_t enable, void*, Domain, std::uint32_t id) {
  return is_enabled[id] = enable, success;
}
Result cuptiActivityRegisterCallbacks(BufferRequest* lend, BufferReturn* take) {
  return request = lend, give_back = take, success;
}
Result cuptiActivityEnable(Kind) { return stand_in_tool.on_work = on_work, success; }
Result cuptiActivityFlushAll(std::uint32_t) {
  const std::scoped_lock lock(mutex);
  return send_buffer(), send_buffer(), success;
}
Result cuptiActivityGetNumDroppedRecords(void*, std::uint32_t, std::size_t* count) {
  return *count = __atomic_exchange_n(&dropped, 0, __ATOMIC_SEQ_CST), success;
}
Result cuptiActivityGetNextRecord(std::uint8_t* start, std::size_t used, std::uint8_t** record) {
  *record = *record == nullptr ? start : *record + record_size;
  return *record < start + used ? success : 12;
}
}
