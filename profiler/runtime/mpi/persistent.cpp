#include <algorithm>
#include <mutex>

#include "profiler/runtime/mpi/hooks.hpp"

// A persistent request's effect is worked out when it is made, since its communicator and datatype may be
// freed before it is started.
namespace rankfit::runtime {
namespace {

std::mutex plans_mutex;
std::atomic<std::uint64_t> plans_generation = 0;

std::unordered_map<MPI_Request, Plan>& plans() {
  static auto& all = *new std::unordered_map<MPI_Request, Plan>;  // programs call MPI from destructors, too
  return all;
}

/// Null if the request moves nothing.
const Plan* plan_of(Recorder& recorder, MPI_Request request) {
  Recorder::KnownPlans& known = recorder.known_plans();
  if (const std::uint64_t present = plans_generation; known.generation != present) {
    known.generation = present;
    known.by_request.clear();
  }
  const auto [entry, is_new] = known.by_request.try_emplace(request, nullptr);
  if (is_new) {
    const std::scoped_lock lock(plans_mutex);
    if (const auto found = plans().find(request); found != plans().end()) entry->second = &found->second;
  }
  return entry->second;
}

}  // namespace

void plan_send(Recorder& recorder, Unused, Count count, Type type, int to, int tag, MPI_Comm communicator) {
  if (to == MPI_PROC_NULL) return;
  const std::uint64_t bytes = recorder.bytes(count, type);
  recorder.transfer(Channel::send, recorder.group(communicator), to, bytes);
  recorder.order(recorder.message(EventKind::send, communicator, to, tag, bytes));
}

void plan_receive(Recorder& recorder, Unused, Unused, Unused, int from, int tag, MPI_Comm communicator) {
  if (from != MPI_PROC_NULL) recorder.order(recorder.message(EventKind::receive, communicator, from, tag, 0));
}

void plan_partitioned_receive(Recorder& recorder, Unused buffer, Unused, Unused count, Unused type, int from,
                              int tag, MPI_Comm communicator) {
  plan_receive(recorder, buffer, count, type, from, tag, communicator);
}

void plan_partitioned_send(Recorder& recorder, Unused buffer, int partitions, Count count, Type type, int to,
                           int tag, MPI_Comm communicator) {
  plan_send(recorder, buffer, partitions * count, type, to, tag, communicator);
}

void keep_plan(MPI_Request request, Plan plan) {
  if (plan.traffic.empty() && plan.events.empty()) return;
  const std::scoped_lock lock(plans_mutex);
  plans()[request] = std::move(plan);
  ++plans_generation;
}

void before_startall(Recorder& recorder, int count, const MPI_Request* requests) {
  recorder.known_plans().starting.assign(requests, requests + (requests == nullptr ? 0 : std::max(count, 0)));
}

void on_startall(Recorder& recorder, int count, const MPI_Request* requests) {
  for (int i = 0; i < count; ++i) {
    const MPI_Request& earlier = recorder.known_plans().starting[i];
    const Plan* plan = plan_of(recorder, earlier);
    if (plan == nullptr) continue;
    for (const TrafficUpdate& update : plan->traffic) recorder.apply(update);
    for (const Event& event : plan->events) recorder.order(event);
    if (Recorder::this_thread.is_logging) EventLog::instance()->post(number_of(requests[i]));
    // Open MPI hands out a new request while the old one's buffered message is still on its way.
    if (requests[i] != earlier) {
      keep_plan(requests[i], *plan);
      on_request_free(&earlier);
    }
  }
}

void before_start(Recorder& recorder, const MPI_Request* request) { before_startall(recorder, 1, request); }
void on_start(Recorder& recorder, const MPI_Request* request) { on_startall(recorder, 1, request); }

void on_request_free(const MPI_Request* request) {
  if (request == nullptr || plans_generation == 0) return;
  const std::scoped_lock lock(plans_mutex);
  if (plans().erase(*request) > 0) ++plans_generation;
}

}  // namespace rankfit::runtime
