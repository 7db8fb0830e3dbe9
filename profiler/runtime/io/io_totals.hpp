#pragma once

#include <array>

#include "profiler/format/schema.hpp"
#include "profiler/runtime/counting/lock_free.hpp"

namespace rankfit::runtime {

struct IoTotals {
  void add(std::uint64_t size, std::int64_t duration) {
    calls.add(1);
    bytes.add(size);
    nanoseconds.add(duration);
  }

  void reset() {
    for (Counter* counter : {&calls, &bytes, &nanoseconds}) counter->reset();
  }

  Counter calls;
  Counter bytes;
  Counter nanoseconds;
};

/// By interface and operation.
using IoTable = std::array<std::array<IoTotals, schema::io_operations.size()>, schema::io_interfaces.size()>;

}  // namespace rankfit::runtime
