#pragma once

#include <atomic>
#include <cstdint>
#include <utility>

#include "profiler/collectors/common/collector.hpp"
#include "profiler/collectors/common/shared_table.hpp"
#include "profiler/format/schema.hpp"

namespace rankfit::collectors::cuda {

/// A call path, and whether MPI had started. The profile of an MPI program has only what came after.
struct Origin {
  static Origin at(Path path) { return {2 * path + (rank_start() != 0 ? 1U : 0U)}; }
  bool counts() const { return (word % 2 != 0) == (rank_start() != 0); }
  Path path() const { return word / 2; }

  std::uint32_t word;
};

/// All that the collector adds up. Any thread or signal handler may use it.
class Totals {
 public:
  /// The name must last.
  void add(schema::GpuWork work, const char* name, Origin origin, std::int64_t nanoseconds,
           std::uint64_t bytes = 0) {
    Sums& sums = table_[table_.find(reinterpret_cast<Address>(name),
                                    std::uint64_t{origin.word} << 8 | static_cast<std::uint8_t>(work))]
                     .value;
    sums.count.fetch_add(1, std::memory_order_relaxed);
    sums.nanoseconds.fetch_add(nanoseconds, std::memory_order_relaxed);
    if (bytes > 0) sums.bytes.fetch_add(bytes, std::memory_order_relaxed);
  }

  void drop(std::uint64_t count) { table_[0].value.count += count; }

  /// The members "dropped" and "entries".
  void write(runtime::PartFile& out) {
    out << R"("dropped":)" << table_[0].value.count.load() << R"(,"entries":[)";
    std::string_view comma;
    for (std::uint32_t number = 1, size = table_.size(); number <= size; ++number) {
      const auto& [name, key, sums] = table_[number];
      const Origin origin{static_cast<std::uint32_t>(key >> 8)};
      if (sums.count == 0 || !origin.counts()) continue;
      out << std::exchange(comma, ",") << "[\"" << name_of(static_cast<schema::GpuWork>(key & 0xff)) << "\",";
      write_text(out, reinterpret_cast<const char*>(name));  // NOLINT(*-int-to-ptr)
      out << "," << origin.path() << "," << sums.count.load() << "," << sums.nanoseconds.load() << ","
          << sums.bytes.load() << "]";
    }
    out << "]";
  }

 private:
  struct Sums {
    std::atomic<std::uint64_t> count;
    std::atomic<std::int64_t> nanoseconds;
    std::atomic<std::uint64_t> bytes;
  };

  SharedTable<Sums, 1 << 17> table_;
};

inline constinit Totals totals;

}  // namespace rankfit::collectors::cuda
