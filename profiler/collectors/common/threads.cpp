#include "profiler/collectors/common/threads.hpp"

#include <dlfcn.h>
#include <pthread.h>
#include <threads.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <string_view>

#include "profiler/collectors/common/collector.hpp"
#include "profiler/collectors/common/non_mpi.hpp"
#include "profiler/collectors/common/unwinder.hpp"
#include "profiler/runtime/system/process.hpp"
#include "profiler/runtime/system/symbols.hpp"

namespace rankfit::collectors {

constinit thread_local ThreadContext thread_context{};

namespace {

constinit std::array<Thread, most_threads> threads{};
std::atomic<std::uint32_t> numbers_used = 1;
std::atomic<std::uint64_t> threads_left_out = 0;
std::atomic<int> living = 1;  // the main thread, and those that we have seen being made
constinit thread_local bool is_counted = false;

std::int64_t cpu_ns_of(int id) {
  timespec time{};
  return id != 0 && ::clock_gettime(cpu_clock_of(id), &time) == 0 ? time.tv_sec * 1'000'000'000 + time.tv_nsec
                                                                  : 0;
}

void end_thread(void* /*value*/) {
  thread_context.is_left_out = true;
  if (Thread* thread = thread_context.thread) {
    for_each_collector(&Collector::end_thread, *thread);
    thread_context.thread = nullptr;
    thread->past_cpu_ns += cpu_ns_of(thread->id);
    thread->id = 0;
  }
  // After pthread_exit in main, the last thread ends the process, and that must not be ours.
  if (is_counted && --living == 0) end_non_mpi_threads();
}

void watch_for_end() {
  static const pthread_key_t key = [] {
    pthread_key_t made{};
    ::pthread_key_create(&made, end_thread);
    return made;
  }();
  ::pthread_setspecific(key, &thread_context);
}

Thread* take_number(int id) {
  for (std::uint32_t number = id == ::getpid() ? 0 : 1; number < most_threads; ++number) {
    if (int free = 0; threads[number].id != 0 || !threads[number].id.compare_exchange_strong(free, id))
      continue;
    threads[number].number = number;
    for (std::uint32_t used = numbers_used;
         used <= number && !numbers_used.compare_exchange_weak(used, number + 1);) {
    }
    return &threads[number];
  }
  ++threads_left_out;
  return nullptr;
}

template <class Result>
struct Start {
  Result (*routine)(void*);
  void* argument;
  bool is_ours;
};

template <class Result>
Result run_thread(void* data) {
  const Start<Result> start = *static_cast<Start<Result>*>(data);
  thread_context.is_left_out = start.is_ours;
  std::free(data);
  if (!start.is_ours) begin_thread();
  return start.routine(start.argument);
}

bool is_our_code(void* address) {
  SafeMemory memory;
  const Module* module = module_at(reinterpret_cast<Address>(address), memory);
  return module != nullptr && module->owner != Module::Owner::program;
}

/// `create` takes the routine and its argument, and returns 0 on success.
template <class Result, class Create>
int create_thread(Result (*routine)(void*), void* argument, Create create) {
  const int error = errno;
  auto* start = static_cast<Start<Result>*>(std::malloc(sizeof(Start<Result>)));
  if (start == nullptr) return create(routine, argument);
  const bool is_ours = is_our_code(reinterpret_cast<void*>(routine));
  errno = error;
  *start = {routine, argument, is_ours};
  living += is_ours ? 0 : 1;
  const int result = create(run_thread<Result>, start);
  if (result != 0) living -= is_ours ? 0 : 1, std::free(start);
  return result;
}

}  // namespace

Thread* this_thread() {
  if (thread_context.thread != nullptr || thread_context.is_left_out) return thread_context.thread;
  thread_context.is_left_out = true;  // until it has a number, as getting one may take a lock
  if (!is_own_process()) return nullptr;
  watch_for_end();
  thread_context.thread = take_number(runtime::thread_id());
  thread_context.is_left_out = thread_context.thread == nullptr;
  return thread_context.thread;
}

void begin_thread() {
  const ReentryGuard reentry_guard;
  is_counted = true;
  Thread* thread = this_thread();
  if (thread == nullptr) return;
  void* bottom = nullptr;
  std::size_t size = SIZE_MAX;
  if (pthread_attr_t attributes; ::pthread_getattr_np(::pthread_self(), &attributes) == 0) {
    ::pthread_attr_getstack(&attributes, &bottom, &size);
    ::pthread_attr_destroy(&attributes);
  }
  constexpr std::size_t room_of_main = 128 << 20;  // the kernel leaves this, in case the limit is raised
  thread_context.stack_top = reinterpret_cast<Address>(bottom) + size;
  thread->stack_size = thread->number == 0 ? std::max(size, room_of_main) : size;
  thread_context.stack_bottom =
      thread_context.stack_top - std::min(thread_context.stack_top, thread->stack_size);
  prepare_unwinding(thread->number);
  for_each_collector(&Collector::begin_thread, *thread);
}

std::uint32_t thread_count() { return numbers_used; }
Thread& thread_numbered(std::uint32_t number) { return threads[number]; }

void write_threads(runtime::PartFile& out) {
  out << R"("thread_cpu_ns":[)";
  for (std::uint32_t number = 0, count = thread_count(); number < count; ++number)
    out << (number == 0 ? "" : ",") << threads[number].past_cpu_ns + cpu_ns_of(threads[number].id);
  out << R"(],"dropped_threads":)" << threads_left_out.load();
}

#pragma GCC visibility push(default)
extern "C" {
int entry_pthread_create(pthread_t* thread, const pthread_attr_t* attributes, void* (*routine)(void*),
                         void* argument) __asm__("pthread_create");
int entry_thrd_create(thrd_t* thread, int (*routine)(void*), void* argument) __asm__("thrd_create");
}
#pragma GCC visibility pop

int entry_pthread_create(pthread_t* thread, const pthread_attr_t* attributes, void* (*routine)(void*),
                         void* argument) {
  return create_thread(routine, argument, [&](auto run, void* data) {
    return REAL(pthread_create)(thread, attributes, run, data);
  });
}

int entry_thrd_create(thrd_t* thread, int (*routine)(void*), void* argument) {
  return create_thread(routine, argument,
                       [&](auto run, void* data) { return REAL(thrd_create)(thread, run, data); });
}

}  // namespace rankfit::collectors
