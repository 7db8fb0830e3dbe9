#pragma once

#include <atomic>
#include <cstdint>
#include <string>
#include <string_view>

#include "profiler/runtime/counting/lock_free.hpp"
#include "profiler/runtime/io/io_totals.hpp"

namespace rankfit::runtime {

/// Rises whenever threads must drop what they remember: their PhaseStats, and the meaning of handles.
inline std::atomic<std::uint64_t> generation = 0;

/// A named part of the run. All threads of a rank are in the same one.
struct Phase {
  /// With the visit that is going on, if any.
  std::int64_t wall_ns() const;

  std::string name;
  std::string json_name;
  bool is_measured;  // any but the start-up and 'off'
  Counter past_ns{};
  mutable IoTable io{};  // of the main thread
};

/// Until `end_startup`, all goes to the start-up phase, whichever the program enters.
void begin_phases(bool with_startup);
void end_startup();
void enter_phase(std::string_view name);

/// False until the phases have begun. A signal handler may ask at any time.
bool is_in_measured_phase();

inline std::atomic<Phase*> entered_phase = nullptr;
inline const Phase& current_phase() { return *entered_phase; }
const AppendOnlyList<Phase>& phases();

}  // namespace rankfit::runtime
