#include "profiler/runtime/counting/phases.hpp"

#include <algorithm>
#include <mutex>

#include "profiler/parts/parts.hpp"
#include "profiler/runtime/counting/statistics.hpp"

namespace rankfit::runtime {
namespace {

constexpr std::size_t most_phases = 64;
constexpr std::size_t longest_name = 200;

constinit AppendOnlyList<Phase> all;
std::mutex phases_mutex;
std::size_t phase_count = 0;
Phase* chosen = nullptr;  // by the program
bool in_startup = false;
std::atomic<std::int64_t> entered_at = 0;

Phase& named(std::string_view name) {
  Phase* found = nullptr;
  all.for_each([&](Phase& phase) {
    if (phase.name == name) found = &phase;
  });
  if (found != nullptr) return *found;
  if (phase_count >= most_phases && name != parts::off_phase) {
    note_gap(Gap::further_phases);
    return named(parts::main_phase);
  }
  ++phase_count;
  return all.add(std::string(name), parts::json_string(name),
                 name != parts::startup_phase && name != parts::off_phase);
}

void update() {
  Phase* next = in_startup ? &named(parts::startup_phase) : chosen;
  if (next == entered_phase) return;
  const std::int64_t now = precise_now();
  const std::int64_t since = entered_at.exchange(now);
  if (Phase* left = entered_phase.exchange(next)) left->past_ns.add(now - since);
  ++generation;
}

}  // namespace

std::int64_t Phase::wall_ns() const {
  const std::int64_t since = entered_at;
  return static_cast<std::int64_t>(past_ns.get()) + (entered_phase == this ? precise_now() - since : 0);
}

void begin_phases(bool with_startup) {
  // A process that becomes a rank through NCCL has been recorded on its own until then.
  entered_at = precise_now();
  all.for_each([](Phase& phase) {
    phase.past_ns.reset();
    for (auto& interface : phase.io) std::ranges::for_each(interface, &IoTotals::reset);
  });
  in_startup = with_startup;
  enter_phase(parts::main_phase);
}

void end_startup() {
  const std::scoped_lock lock(phases_mutex);
  in_startup = false;
  update();
}

void enter_phase(std::string_view name) {
  const std::scoped_lock lock(phases_mutex);
  chosen = &named(name.empty() ? parts::main_phase : name.substr(0, longest_name));
  update();
}

bool is_in_measured_phase() {
  const Phase* phase = entered_phase;
  return phase != nullptr && phase->is_measured;
}

const AppendOnlyList<Phase>& phases() { return all; }

}  // namespace rankfit::runtime
