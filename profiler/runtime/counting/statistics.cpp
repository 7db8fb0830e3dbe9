#include "profiler/runtime/counting/statistics.hpp"

#include <bit>
#include <mutex>
#include <set>

namespace rankfit::runtime {
namespace {

std::atomic<unsigned> gaps = 0;
constinit AppendOnlyList<const std::string*> records;

}  // namespace

void Members::append(int rank) {
  if (!runs.empty() && runs.back().count == 1) runs.back().stride = rank - runs.back().first;
  if (runs.empty() || rank != runs.back().first + runs.back().count * runs.back().stride)
    runs.push_back({rank, 0, 1});
  ++runs.back().count;
}

const Members& intern(Members members) {
  static std::mutex mutex;
  static auto& known = *new std::set<Members>;  // programs call MPI from destructors, too
  const std::scoped_lock lock(mutex);
  return *known.insert(std::move(members)).first;
}

void PhaseStats::add_collective(const Members& members, Operation operation, int root, std::uint64_t bytes) {
  AppendOnlyMap<Totals>& series =
      collectives_[reinterpret_cast<std::uint64_t>(&members)][static_cast<std::uint64_t>(operation)];
  series[static_cast<std::uint64_t>(root) << size_class_bits | std::bit_width(bytes)].add(bytes);
}

AppendOnlyList<ThreadStats>& all_thread_stats() {
  static constinit AppendOnlyList<ThreadStats> all;
  return all;
}

void keep_record(std::string record) {
  constexpr std::size_t most = 64;
  static std::mutex mutex;
  static auto& known = *new std::set<std::string>;
  const std::scoped_lock lock(mutex);
  if (known.contains(record)) return;
  if (known.size() == most) return note_gap(Gap::further_topologies);
  records.add(&*known.insert(std::move(record)).first);
}

const AppendOnlyList<const std::string*>& kept_records() { return records; }

void note_gap(Gap gap) noexcept { gaps |= 1U << static_cast<unsigned>(gap); }

bool has_gap(std::size_t gap) { return (gaps >> gap & 1) != 0; }

}  // namespace rankfit::runtime
