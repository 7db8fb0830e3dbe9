#include "profiler/runtime/mpi/mpi_state.hpp"

#include <algorithm>
#include <set>
#include <string_view>
#include <utility>
#include <vector>

#include "profiler/runtime/io/io_counts.hpp"
#include "profiler/runtime/mpi/recorder.hpp"
#include "profiler/runtime/system/process.hpp"

namespace rankfit::runtime {
namespace {

bool is_among(std::string_view function, std::initializer_list<std::string_view> starts) {
  function.remove_prefix(function.find('_') + 1);
  return std::ranges::any_of(starts, [&](std::string_view start) { return function.starts_with(start); });
}

bool polls(std::string_view function) {
  return is_among(function, {"Test", "Iprobe", "Improbe", "Parrived", "Win_test", "Request_get_status"});
}

enum class Calls { polling, not_polling };

std::uint64_t count_calls(Calls counted) {
  std::uint64_t sum = 0;
  all_thread_stats().for_each([&](const ThreadStats& thread_stats) {
    thread_stats.phase_stats.for_each([&](const PhaseStats& stats) {
      for (const CallTotals& call : stats.calls()) {
        if (call.calls.get() > 0 && polls(call.name) == (counted == Calls::polling)) sum += call.calls.get();
      }
    });
  });
  return sum;
}

const char* call_in(const CallTimer* timer) {
  const CallTotals* call = timer != nullptr ? timer->current_call() : nullptr;
  return call != nullptr ? call->name : nullptr;
}

ThreadStats* stats_of_thread(int thread) {
  ThreadStats* found = nullptr;
  all_thread_stats().for_each([&](ThreadStats& thread_stats) {
    if (thread_stats.thread == thread) found = &thread_stats;
  });
  return found;
}

const char* call_of(int thread) {
  if (thread == finalizing_thread) return "MPI_Finalize";
  const ThreadStats* thread_stats = stats_of_thread(thread);
  return call_in(thread_stats != nullptr ? &thread_stats->timer : nullptr);
}

/// The functions are those that have a hook for it in calls.cmake.
std::vector<const PendingPeers::Peer*> peers_in(std::string_view function, PendingPeers& pending_peers) {
  constexpr int most_requests = 1024;
  if (is_among(function, {"Send", "Ssend", "Rsend", "Recv", "Probe", "Mprobe", "Iprobe", "Improbe"}))
    return {&pending_peers.named};
  if (!is_among(function, {"Wait", "Test"})) return {};
  std::vector<MPI_Request> requests(std::clamp(pending_peers.request_count.load(), 0, most_requests));
  if (!copy_from(pending_peers.requests, requests.data(), requests.size() * sizeof(MPI_Request))) return {};
  std::vector<const PendingPeers::Peer*> peers;
  for (MPI_Request request : requests) {
    const PendingPeers::Posted& posted = pending_peers.posted(number_of(request));
    if (posted.request == number_of(request)) peers.push_back(&posted.peer);
  }
  return peers;
}

void write_list(PartFile& out, std::string_view key, const std::set<int>& ranks) {
  if (ranks.empty()) return;
  out << "\"" << key << "\":[";
  for (const int rank : ranks) out << (rank == *ranks.begin() ? "" : ",") << rank;
  out << "],";
}

void write_peers(PartFile& out, int thread) {
  ThreadStats* thread_stats = stats_of_thread(thread);
  const char* function = call_of(thread);
  if (thread_stats == nullptr || function == nullptr) return;
  std::set<int> in_world;
  std::set<int> elsewhere;
  bool takes_any = false;
  for (const PendingPeers::Peer* peer : peers_in(function, thread_stats->pending_peers)) {
    const int rank = peer->rank();
    takes_any = takes_any || rank == MPI_ANY_SOURCE;
    if (rank < 0) continue;
    const PendingPeers::Translated& known =
        thread_stats->pending_peers.translated(peer->communicator(), rank);
    if (peer->communicator() == number_of(MPI_COMM_WORLD)) {
      in_world.insert(rank);
    } else if (known.peer.communicator() == peer->communicator() && known.peer.rank() == rank) {
      in_world.insert(known.world_rank);
    } else {
      elsewhere.insert(rank);
    }
  }
  write_list(out, "peers", in_world);
  write_list(out, "communicator_peers", elsewhere);
  if (takes_any) out << R"("any_source":true,)";
}

bool is_waiting() {
  static std::uint64_t polls_seen = 0;
  const std::uint64_t polls_now = count_calls(Calls::polling);
  return std::exchange(polls_seen, polls_now) != polls_now || is_any_thread_in_mpi();
}

}  // namespace

bool is_any_thread_in_mpi() {
  bool found = finalizing_thread != 0;
  all_thread_stats().for_each(
      [&](const ThreadStats& thread_stats) { found = found || call_in(&thread_stats.timer) != nullptr; });
  return found;
}

const MpiState& mpi_state() {
  static constexpr MpiState state{
      [] { return call_in(Recorder::this_thread.timer); },
      [] { return io::this_thread.function; },
      io::count_byte_call,
      [] { return has_started && is_in_measured_phase(); },
      call_of,
      write_peers,
      [] { return count_calls(Calls::not_polling) + (finalizing_thread != 0 ? 1 : 0); },
      is_waiting};
  return state;
}

}  // namespace rankfit::runtime
