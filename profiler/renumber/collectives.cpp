#include "profiler/renumber/collectives.hpp"

#include <chrono>
#include <thread>

#include "profiler/renumber/agreement.hpp"
#include "profiler/renumber/world.hpp"

namespace rankfit::renumber {
namespace {

/// `test` sets the flag that it is given. Each call lets MPI take only one step.
void sleep_until_set(auto test) {
  constexpr int steps_per_turn = 8;
  constexpr std::chrono::milliseconds longest_pause(20);
  for (const auto start = std::chrono::steady_clock::now();;) {
    int flag = 0;
    for (int step = 0; step < steps_per_turn && flag == 0; ++step) test(&flag);
    if (flag != 0) return;
    std::this_thread::sleep_for(pause_after(std::chrono::steady_clock::now() - start, longest_pause));
  }
}

void sleep_until_done(MPI_Request& request) {
  sleep_until_set([&](int* flag) { REAL(PMPI_Test)(&request, flag, MPI_STATUS_IGNORE); });
}

}  // namespace

void broadcast(void* data, std::size_t bytes) {
  MPI_Request request{};
  BELOW(PMPI_Ibcast)(data, static_cast<int>(bytes), MPI_BYTE, 0, MPI_COMM_WORLD, &request);
  sleep_until_done(request);
}

/// The texts go up a binomial tree, where MPI_Gatherv would connect rank 0 to every other.
std::string gather_text(std::string own, int rank, int ranks) {
  constexpr int tag = 0;
  MPI_Request request{};
  for (int step = 1; step < ranks; step *= 2) {
    if ((rank & step) != 0) {
      BELOW(PMPI_Isend)
      (own.data(), static_cast<int>(own.size()), MPI_CHAR, rank - step, tag, MPI_COMM_WORLD, &request);
      sleep_until_done(request);
      return "";
    }
    if (rank + step >= ranks) continue;
    MPI_Status status{};
    sleep_until_set([&](int* flag) { BELOW(PMPI_Iprobe)(rank + step, tag, MPI_COMM_WORLD, flag, &status); });
    int bytes = 0;
    REAL(PMPI_Get_count)(&status, MPI_CHAR, &bytes);
    own.resize(own.size() + bytes);
    BELOW(PMPI_Irecv)(&own[own.size() - bytes], bytes, MPI_CHAR, rank + step, tag, MPI_COMM_WORLD, &request);
    sleep_until_done(request);
  }
  return own;
}

}  // namespace rankfit::renumber
