#include "profiler/collectors/cuda/calls.hpp"

#include <array>
#include <cstring>

#include "profiler/collectors/cuda/cupti.hpp"
#include "profiler/runtime/counting/call_timer.hpp"

namespace rankfit::collectors::cuda {
namespace {

using cupti::most_callback_ids;

constexpr std::uint32_t not_measured = UINT32_MAX;

struct Function {
  const char* name;
  bool waits;
};
constinit std::array<std::array<Function, most_callback_ids>, 2> functions{};

Function& function_of(cupti::Domain domain, std::uint32_t id) {
  return functions[domain == cupti::Domain::driver ? 0 : 1][id];
}

/// The hand-over to the thread that reads the GPU's records. Each word has a correlation id and its origin,
/// so one store publishes both. A graph's kernels all have the id of its launch, so reading leaves the word
/// in place.
constinit std::array<std::atomic<std::uint64_t>, 1 << 20> origins{};

/// CUDA's runtime calls its driver, and only the outermost call is the program's.
struct OpenCudaCall {
  int depth;
  const Function* function;
  std::uint32_t origin;
  std::int64_t since;
};
constinit thread_local OpenCudaCall open_call{};
std::atomic<bool> has_any_called = false;

void enter(const Function& function, std::uint32_t correlation_id) {
  if (open_call.depth++ == 0) {
    if (open_call.function == nullptr) has_any_called = true;
    open_call.function = &function;
    open_call.origin = is_collecting() && is_measured()
                           ? Origin::at(path_of_frequent_call(function.name)).word
                           : not_measured;
    open_call.since = runtime::precise_now();
  }
  origins[correlation_id % origins.size()].store(std::uint64_t{correlation_id} << 32 | open_call.origin,
                                                 std::memory_order_release);
}

/// The call in which CUDA started us has had no entry.
void leave() {
  if (open_call.depth == 0 || --open_call.depth > 0 || open_call.origin == not_measured) return;
  totals.add(schema::GpuWork::call, open_call.function->name, {open_call.origin},
             runtime::precise_now() - open_call.since);
}

}  // namespace

void on_call(void* /*user_data*/, cupti::Domain domain, std::uint32_t id, const cupti::CallbackData* data) {
  if ((domain != cupti::Domain::driver && domain != cupti::Domain::runtime) || id >= most_callback_ids)
    return;
  const Function& function = function_of(domain, id);
  if (function.name != nullptr)
    data->site == cupti::Site::enter ? enter(function, data->correlation_id) : leave();
}

/// By their names, as each CUDA release adds functions with new ids.
void enable_calls(void* subscriber) {
  for (const cupti::Domain domain : {cupti::Domain::driver, cupti::Domain::runtime}) {
    for (std::uint32_t id = 1; id < most_callback_ids; ++id) {
      const char* full_name = nullptr;
      if (library.get_callback_name(domain, id, &full_name) != cupti::success || full_name == nullptr)
        continue;
      const std::string_view name = cupti::collected_name(full_name);
      if (name.empty()) continue;
      function_of(domain, id) = {::strndup(name.data(), name.size()), name.ends_with("Synchronize")};
      library.enable_callback(1, subscriber, domain, id);
    }
  }
}

std::optional<Origin> origin_of(std::uint32_t correlation_id) {
  const std::uint64_t word = origins[correlation_id % origins.size()].load(std::memory_order_acquire);
  if (word >> 32 != correlation_id || word == 0) return Origin::at(0);
  const auto origin = static_cast<std::uint32_t>(word);
  return origin != not_measured ? std::optional(Origin{origin}) : std::nullopt;
}

bool could_feed_gpu(const Thread& thread) {
  if (open_call.function == nullptr) return thread.number == 0 && !has_any_called;
  return open_call.depth == 0 || !open_call.function->waits;
}

}  // namespace rankfit::collectors::cuda
