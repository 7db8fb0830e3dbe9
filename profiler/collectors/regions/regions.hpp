#pragma once

#include <atomic>
#include <cstdint>
#include <utility>

#include "profiler/collectors/common/paths.hpp"
#include "profiler/collectors/common/shared_table.hpp"

namespace rankfit::collectors {

/// The totals of one construct of OpenMP or OpenACC, over all threads.
struct Region {
  using Total = std::atomic<std::uint64_t>;

  std::atomic<const char*> kind;
  std::atomic<Path> path;
  Total count;
  Total nanoseconds;
  Total thread_ns;  // its time for each thread of its team
  Total wait_ns;
  Total imbalance_ns;
  Total bytes;
};

class Regions {
 public:
  /// The one of this kind at this place. `find_path` is called if it is new.
  template <class FindPath>
  Region& at(const char* kind, std::uint64_t place, FindPath find_path) {
    Region& region = table_[table_.find(reinterpret_cast<Address>(kind), place)].value;
    if (region.kind.load(std::memory_order_acquire) == nullptr) {
      const int error = errno;
      region.path = find_path();
      region.kind = kind;
      errno = error;
    }
    return region;
  }

  /// The members "dropped" and "entries".
  void write(runtime::PartFile& out) {
    out << R"("dropped":)" << table_[0].value.count.load() << R"(,"entries":[)";
    std::string_view comma;
    for (std::uint32_t number = 1, size = table_.size(); number <= size; ++number) {
      const Region& region = table_[number].value;
      if (region.kind == nullptr) continue;
      out << std::exchange(comma, ",") << "[\"" << region.kind.load() << "\"," << region.path.load();
      for (const Region::Total* total : {&region.count, &region.nanoseconds, &region.thread_ns,
                                         &region.wait_ns, &region.imbalance_ns, &region.bytes})
        out << "," << total->load();
      out << "]";
    }
    out << "]";
  }

 private:
  SharedTable<Region, 1 << 14> table_;
};

}  // namespace rankfit::collectors
