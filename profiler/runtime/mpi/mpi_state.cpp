#include "profiler/runtime/mpi/mpi_state.hpp"

#include <algorithm>
#include <set>
#include <string_view>
#include <utility>
#include <vector>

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

std::uint64_t count_calls(bool that_poll) {
  std::uint64_t sum = 0;
  journals().for_each([&](const Journal& journal) {
    journal.ledgers.for_each([&](const Ledger& ledger) {
      for (const CallTotals& call : ledger.calls()) {
        if (call.calls.get() > 0 && polls(call.name) == that_poll) sum += call.calls.get();
      }
    });
  });
  return sum;
}

const char* call_in(const CallTimer* timer) {
  const CallTotals* call = timer != nullptr ? timer->current_call() : nullptr;
  return call != nullptr ? call->name : nullptr;
}

Journal* journal_of(int thread) {
  Journal* found = nullptr;
  journals().for_each([&](Journal& journal) {
    if (journal.thread == thread) found = &journal;
  });
  return found;
}

const char* call_of(int thread) {
  if (thread == finalizing_thread) return "MPI_Finalize";
  const Journal* journal = journal_of(thread);
  return call_in(journal != nullptr ? &journal->timer : nullptr);
}

/// The functions are those that have a hook for it in calls.cmake.
std::vector<const Partners::Peer*> peers_in(std::string_view function, Partners& partners) {
  constexpr int most_requests = 1024;
  if (is_among(function, {"Send", "Ssend", "Rsend", "Recv", "Probe", "Mprobe", "Iprobe", "Improbe"}))
    return {&partners.named};
  if (!is_among(function, {"Wait", "Test"})) return {};
  std::vector<MPI_Request> requests(std::clamp(partners.request_count.load(), 0, most_requests));
  if (!copy_from(partners.requests, requests.data(), requests.size() * sizeof(MPI_Request))) return {};
  std::vector<const Partners::Peer*> peers;
  for (MPI_Request request : requests) {
    const Partners::Posted& posted = partners.posted(number_of(request));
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
  Journal* journal = journal_of(thread);
  const char* function = call_of(thread);
  if (journal == nullptr || function == nullptr) return;
  std::set<int> in_world;
  std::set<int> elsewhere;
  bool takes_any = false;
  for (const Partners::Peer* peer : peers_in(function, journal->partners)) {
    const int rank = peer->rank();
    takes_any = takes_any || rank == MPI_ANY_SOURCE;
    if (rank < 0) continue;
    const Partners::Translated& known = journal->partners.translated(peer->communicator(), rank);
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
  const std::uint64_t polls_now = count_calls(true);
  bool found = std::exchange(polls_seen, polls_now) != polls_now || finalizing_thread != 0;
  journals().for_each([&](const Journal& journal) { found = found || call_in(&journal.timer) != nullptr; });
  return found;
}

}  // namespace

const MpiSide& mpi_side() {
  static constexpr MpiSide side{[] { return call_in(Recorder::this_thread.timer); },
                                [] { return has_started && is_in_measured_phase(); },
                                call_of,
                                write_peers,
                                [] { return count_calls(false) + (finalizing_thread != 0 ? 1 : 0); },
                                is_waiting};
  return side;
}

}  // namespace rankfit::runtime
