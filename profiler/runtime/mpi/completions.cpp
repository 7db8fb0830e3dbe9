#include <algorithm>

#include "profiler/runtime/mpi/hooks.hpp"

// Which requests a wait or a test has completed, for the event log. MPI overwrites their handles.
namespace rankfit::runtime {
namespace {

std::vector<MPI_Request>& awaited() {
  static auto& requests = *new std::vector<MPI_Request>;  // programs call MPI from destructors, too
  return requests;
}

void complete(EventLog& log, int index) {
  if (index >= 0 && index < std::ssize(awaited())) log.complete(number_of(awaited()[index]));
}

}  // namespace

void copy_awaited_requests(Recorder& recorder) noexcept try {
  const auto* requests = static_cast<const MPI_Request*>(recorder.pending_peers().requests.load());
  const int count = requests == nullptr ? 0 : std::max(0, recorder.pending_peers().request_count.load());
  awaited().assign(requests, requests + count);
} catch (const std::bad_alloc&) {
  EventLog::abandon();
}

void after_waitall(EventLog& log) {
  for (int index = 0; index < std::ssize(awaited()); ++index) complete(log, index);
}

void after_test(EventLog& log, Unused, const int* is_complete) {
  if (*is_complete != 0) after_waitall(log);
}

void after_testall(EventLog& log, Unused, Unused requests, const int* are_complete) {
  after_test(log, requests, are_complete);
}

void after_waitany(EventLog& log, Unused, Unused, const int* index) { complete(log, *index); }

void after_waitsome(EventLog& log, Unused, Unused, const int* count, const int* indices) {
  for (int i = 0; *count != MPI_UNDEFINED && i < *count; ++i) complete(log, indices[i]);
}

}  // namespace rankfit::runtime
