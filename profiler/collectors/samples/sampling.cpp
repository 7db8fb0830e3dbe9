#include "profiler/collectors/samples/sampling.hpp"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/resource.h>

#include <cstdio>
#include <cstdlib>
#include <utility>

#include "profiler/collectors/common/collector.hpp"
#include "profiler/collectors/common/shared_table.hpp"
#include "profiler/parts/parts.hpp"
#include "profiler/runtime/counting/call_timer.hpp"
#include "profiler/runtime/resources/probe.hpp"

// Each thread has a wall-clock timer. Time is cut into periods, and each has its sample at a random moment:
// that cannot fall into step with the program, and errs less than moments that are random throughout.
namespace rankfit::collectors::sampling {
namespace {

using runtime::precise_now;

constexpr std::int64_t second = 1'000'000'000;
constexpr std::int64_t usual_period = second / 200;
constexpr std::int64_t early_period = second / 1000;  // so that a short run has enough samples
constexpr std::int64_t early_span = 5 * second;
constexpr std::size_t least_stack = 64 << 10;

struct Source {
  std::atomic<bool> is_started;
  timer_t timer;
  int descriptor;  // of a counter, or 0
  std::uint64_t counter_id;
  std::int64_t period_start;
  std::int64_t due;
  std::uint64_t random;
};

struct Totals {
  runtime::Counter samples;
  runtime::Counter weight;  // nanoseconds, or events
};

constinit std::array<Source, most_threads> sources{};
constinit SharedTable<Totals, 1 << 18> totals;  // by thread, and by path with a bit for 'as a rank'
std::atomic<std::uint64_t> dropped = 0;
std::atomic<std::uint64_t> threads_without = 0;
std::int64_t chosen_period = 0;
std::int64_t started_at = 0;

perf_event_attr counter{};  // its period is 0 unless samples are taken on its overflow
std::array<char, 256> counter_name{};
std::array<char, 256> counter_fault{};

std::int64_t period_at(std::int64_t now) {
  if (chosen_period != 0) return chosen_period;
  return now - std::max(started_at, rank_start()) < early_span ? early_period : usual_period;
}

std::int64_t random_below(Source& source, std::int64_t limit) {
  source.random = source.random * 6364136223846793005U + 1442695040888963407U;
  return static_cast<std::int64_t>((source.random >> 24) % limit);
}

/// Moves on to the first period whose moment is still to come, and returns the time of those before it.
std::int64_t advance(Source& source, std::int64_t now) {
  const std::int64_t period = period_at(source.period_start);
  std::int64_t passed = std::max<std::int64_t>(1, (now - source.period_start) / period);
  source.due = source.period_start + passed * period + random_below(source, period);
  if (source.due <= now) source.due = source.period_start + ++passed * period + random_below(source, period);
  source.period_start += passed * period;
  return passed * period;
}

/// The interval only matters if a signal gets lost.
void arm(const Source& source, std::int64_t time) {
  const itimerspec setting{{1, 0}, {time / second, time % second}};
  ::timer_settime(source.timer, TIMER_ABSTIME, &setting, nullptr);
}

void take_sample(const Thread& thread, const ucontext_t& context, std::int64_t now, std::int64_t weight) {
  const OpenCall in_mpi = current_mpi_call();
  is_taking_sample = true;
  const Path path = path_at(context, in_mpi.name != nullptr  ? in_mpi
                                     : ended_call != nullptr ? OpenCall{ended_call}
                                                             : current_io_call());
  is_taking_sample = false;
  const std::uint32_t entry =
      path != 0 ? totals.find(thread.number, path * 2 + (rank_start() != 0 ? 1 : 0)) : 0;
  if (entry == 0) return void(++dropped);
  totals[entry].value.samples.add(1);
  totals[entry].value.weight.add(weight);
  if (counter.sample_period == 0) for_each_collector(&Collector::note_sample, thread, now, weight, path);
}

void on_timer(Source& source, const Thread& thread, const ucontext_t& context) {
  constexpr std::int64_t delivery_ns = 30'000;
  const std::int64_t now = precise_now();
  // What another collector is doing is charged to the next sample.
  if (now < source.due || thread_context.is_inside)
    return arm(source, std::max(source.due, now + early_period / 10));
  const std::int64_t since_start = rank_start() != 0 ? now - rank_start() + early_period : INT64_MAX;
  const std::int64_t weight = std::min(advance(source, now), std::max(since_start, period_at(now)));
  if (is_measured()) take_sample(thread, context, now, weight);
  // However slow unwinding is, the program gets most of the time.
  const std::int64_t cost = std::min(precise_now() - now, usual_period);
  arm(source, std::max(source.due, now + 5 * cost));
  add_own_cpu_ns(cost + delivery_ns);
}

bool on_signal(siginfo_t* info, void* context) {
  const Thread* thread = thread_context.thread;
  const bool is_timer = info->si_code == SI_TIMER && info->si_value.sival_ptr == &sources;
  const bool is_counter = counter.sample_period != 0 && info->si_code == POLL_IN;
  if (thread == nullptr || !is_collecting()) return is_timer || is_counter;
  const int error = errno;
  if (is_timer) on_timer(sources[thread->number], *thread, *static_cast<ucontext_t*>(context));
  if (is_counter && !thread_context.is_inside && is_measured())
    take_sample(*thread, *static_cast<ucontext_t*>(context), 0,
                static_cast<std::int64_t>(counter.sample_period));
  errno = error;
  return is_timer || is_counter;
}

bool start_timer(Source& source, const Thread& thread) {
  sigevent event{};
  event.sigev_notify = SIGEV_THREAD_ID;
  event.sigev_signo = timer_signal;
  event.sigev_value.sival_ptr = &sources;
  event._sigev_un._tid = thread.id;
  if (::timer_create(CLOCK_MONOTONIC, &event, &source.timer) != 0) return false;
  source.period_start = precise_now();
  source.random += source.period_start;
  source.due = source.period_start + random_below(source, period_at(source.period_start));
  arm(source, source.due);
  return true;
}

/// It counts in user mode only, so its signal interrupts no system call.
bool start_counter(Source& source, int thread) {
  constexpr int above_the_programs = 512;
  const auto opened =
      static_cast<int>(::syscall(SYS_perf_event_open, &counter, thread, -1, -1, PERF_FLAG_FD_CLOEXEC));
  if (opened < 0) return false;
  source.descriptor = ::fcntl(opened, F_DUPFD_CLOEXEC, above_the_programs);
  ::close(opened);
  const f_owner_ex owner{F_OWNER_TID, thread};
  return ::ioctl(source.descriptor, PERF_EVENT_IOC_ID, &source.counter_id) == 0 &&
         ::fcntl(source.descriptor, F_SETOWN_EX, &owner) == 0 &&
         ::fcntl(source.descriptor, F_SETSIG, timer_signal) == 0 &&
         ::fcntl(source.descriptor, F_SETFL, O_ASYNC) == 0;
}

/// The program may have closed it, and have a file of its own under that number.
void stop_counter(Source& source) {
  if (std::uint64_t id = 0;
      ::ioctl(source.descriptor, PERF_EVENT_IOC_ID, &id) == 0 && id == source.counter_id)
    ::close(source.descriptor);
}

/// It may run on another thread, for those that libraries have started before us.
void start(Thread& thread) {
  Source& source = sources[thread.number];
  if (thread.stack_size == 0 || source.is_started.exchange(true)) return;
  if (thread.stack_size >= least_stack &&
      (counter.sample_period != 0 ? start_counter(source, thread.id) : start_timer(source, thread)))
    return;
  source.is_started = false;
  ++threads_without;
}

void begin_own_thread(Thread& thread) {
  hold_signal(SIG_UNBLOCK);
  start(thread);
}

void stop(Thread& thread) {
  Source& source = sources[thread.number];
  if (!source.is_started.exchange(false)) return;
  hold_signal(SIG_BLOCK);
  counter.sample_period != 0 ? stop_counter(source) : void(::timer_delete(source.timer));
}

/// `request` is "NAME,PERIOD". If that cannot be done, the timers take over, and the profile says why.
void choose_counter(const std::string& request) {
  const std::string name = request.substr(0, request.find(','));
  name.copy(counter_name.data(), counter_name.size() - 1);
  const std::string answer = runtime::run_probe("counters", name).value_or("!rankfit-probe did not run");
  int factor = 0;
  int used = 0;
  std::string fault =
      answer.starts_with('!') ? answer.substr(1, answer.find('\n') - 1) : "it is made of several events";
  if (std::sscanf(answer.c_str(), "%d %u %llu %llu %llu %n", &factor, &counter.type, &counter.config,
                  &counter.config1, &counter.config2, &used) == 5 &&
      answer[used] == '\0') {
    counter.size = sizeof counter;
    counter.exclude_kernel = counter.exclude_hv = 1;
    counter.sample_period =
        std::strtoull(request.c_str() + std::min(request.size(), name.size() + 1), nullptr, 10);
    const auto opened =
        static_cast<int>(::syscall(SYS_perf_event_open, &counter, 0, -1, -1, PERF_FLAG_FD_CLOEXEC));
    if (opened >= 0 && counter.sample_period != 0) return void(::close(opened));
    fault = std::string("this machine does not count it (") + std::strerror(errno) + ")";
    ::close(opened);
  }
  counter.sample_period = 0;
  fault.copy(counter_fault.data(), counter_fault.size() - 1);
}

void write(runtime::PartFile& out) {
  out << R"("samples":{)";
  if (counter_name[0] != '\0') write_text(out << R"("event":)", counter_name.data()), out << ",";
  if (counter_fault[0] != '\0') write_text(out << R"("unavailable":)", counter_fault.data()), out << ",";
  out << R"("dropped":)" << dropped.load() << R"(,"dropped_threads":)" << threads_without.load()
      << R"(,"entries":[)";
  std::string_view comma;
  for (std::uint32_t number = 1, count = totals.size(); number <= count; ++number) {
    const auto& [thread, key, value] = totals[number];
    if (value.samples.get() == 0 || (key % 2 != 0) != (rank_start() != 0)) continue;
    out << std::exchange(comma, ",") << "[" << thread << "," << key / 2 << "," << value.samples.get() << ","
        << value.weight.get() << "]";
  }
  out << "]},";
}

[[gnu::constructor]] void load() try {
  if (!is_collecting()) return;
  const int error = errno;
  started_at = precise_now();
  const char* rate = std::getenv(parts::rate_variable);
  if (const long hertz = rate != nullptr ? std::atol(rate) : 0; hertz > 0 && hertz <= parts::highest_rate)
    chosen_period = second / hertz;
  if (const char* event = std::getenv(parts::event_variable)) choose_counter(event);
  take_signal(timer_signal, on_signal);
  is_on = counter.sample_period == 0;
  add_collector({.begin_thread = begin_own_thread,
                 .end_thread = stop,
                 .leave_in_child = [] { is_on = false; },
                 .write_members = write});
  hold_signal(SIG_UNBLOCK);
  for (std::uint32_t number = 0; number < thread_count(); ++number) {
    if (thread_numbered(number).id != 0) start(thread_numbered(number));
  }
  errno = error;
} catch (const std::exception&) {
  return;
}

}  // namespace
}  // namespace rankfit::collectors::sampling
