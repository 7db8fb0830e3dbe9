#include "profiler/runtime/mpi/hooks.hpp"

namespace rankfit::runtime {
namespace {

void access(Recorder& recorder, Channel direction, MPI_Win window, int target, Count count, Type type) {
  if (target == MPI_PROC_NULL) return;
  recorder.transfer(direction, recorder.window_group(window), target, recorder.bytes(count, type));
}

}  // namespace

void on_put(Recorder& recorder, Unused, Count count, Type type, int target, Unused, Unused, Unused,
            MPI_Win window) {
  access(recorder, Channel::put, window, target, count, type);
}

void on_get(Recorder& recorder, Unused, Count count, Type type, int target, Unused, Unused, Unused,
            MPI_Win window) {
  access(recorder, Channel::get, window, target, count, type);
}

void on_accumulate(Recorder& recorder, Unused, Count count, Type type, int target, Unused, Unused, Unused,
                   Unused, MPI_Win window) {
  access(recorder, Channel::put, window, target, count, type);
}

void on_get_accumulate(Recorder& recorder, Unused, Count count, Type type, Unused, Unused, Unused, int target,
                       Unused, Count target_count, Type target_type, MPI_Op operation, MPI_Win window) {
  if (operation != MPI_NO_OP) access(recorder, Channel::put, window, target, count, type);
  access(recorder, Channel::get, window, target, target_count, target_type);
}

void on_fetch_and_op(Recorder& recorder, Unused, Unused, Type type, int target, Unused, MPI_Op operation,
                     MPI_Win window) {
  if (operation != MPI_NO_OP) access(recorder, Channel::put, window, target, 1, type);
  access(recorder, Channel::get, window, target, 1, type);
}

/// The new value and the one to compare with both travel to the target.
void on_compare_and_swap(Recorder& recorder, Unused, Unused, Unused, Type type, int target, Unused,
                         MPI_Win window) {
  access(recorder, Channel::put, window, target, 2, type);
  access(recorder, Channel::get, window, target, 1, type);
}

}  // namespace rankfit::runtime
