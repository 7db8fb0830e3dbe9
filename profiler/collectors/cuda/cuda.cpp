#include <unistd.h>

#include <cstdlib>
#include <stdexcept>

#include "profiler/collectors/cuda/activities.hpp"
#include "profiler/collectors/cuda/calls.hpp"
#include "profiler/collectors/cuda/cupti.hpp"
#include "profiler/collectors/cuda/idle_time.hpp"
#include "profiler/parts/parts.hpp"
#include "profiler/runtime/gpu/gpu_use.hpp"
#include "profiler/runtime/system/process.hpp"

// The collector for CUDA. The driver calls it as it starts, and only then is CUPTI loaded.
namespace rankfit::collectors::cuda {
namespace {

using schema::ToolState;

std::atomic<ToolState> state = ToolState::unused;
std::atomic<bool> has_finished = false;
std::array<char, 256> fault{};

void note_fault(std::string_view text) {
  fault.fill('\0');
  text.copy(fault.data(), fault.size() - 1);
}

void finish() {
  if (state == ToolState::attached && is_collecting() && !has_finished.exchange(true)) finish_activities();
}

void attach() {
  void* subscriber = nullptr;
  try {
    load_cupti();
    require(library.subscribe(&subscriber, on_call, nullptr));
    enable_activities();
    enable_calls(subscriber);
    expect_gpu_work();
    start_flushing();
    note_fault("");
    state = ToolState::attached;
    // This runs before CUDA's own handler, and before the rank's records are saved.
    std::atexit(finish);
  } catch (const std::exception& error) {
    if (subscriber != nullptr) library.unsubscribe(subscriber);
    note_fault(error.what());
    state = ToolState::failed;
  }
}

void write(runtime::PartFile& out) {
  out << R"("cuda":{"state":")" << name_of(state) << "\",";
  if (fault[0] != '\0') write_text(out << R"("fault":)", fault.data()), out << ",";
  out << R"("busy_ns":)" << busy_ns() << ",";
  if (state == ToolState::attached && !has_finished) out << R"("unreported_ns":)" << unreported_ns() << ",";
  state == ToolState::attached ? totals.write(out) : void(out << R"("dropped":0,"entries":[])");
  out << "},";
}

[[gnu::constructor]] void load() try {
  if (!is_collecting()) return;
  const int error = errno;
  const std::string injected = runtime::environment(parts::cuda_injection_variable);
  if (!injected.empty() && !injected.ends_with("librankfit-cuda.so")) state = ToolState::other_tool;
  if (::access("/dev/nvidiactl", F_OK) != 0) note_fault("the host has no NVIDIA driver");
  add_collector({.stop = finish,
                 .write_members = write,
                 .write_records = runtime::write_gpu_use,
                 .note_sample = note_sample});
  errno = error;
} catch (const std::exception&) {
  return;
}

}  // namespace
}  // namespace rankfit::collectors::cuda

extern "C" [[gnu::visibility("default")]] int entry_initialize() __asm__("InitializeInjection");

/// Anything but 1 would make CUDA complain.
int entry_initialize() {
  using namespace rankfit::collectors;
  static std::atomic<bool> was_called = false;
  if (is_collecting() && !was_called.exchange(true)) cuda::attach();
  return 1;
}
