#pragma once

// The GPU's side: the records of kernels and copies, which CUPTI hands over later, in buffers, on a thread of
// its own.
namespace rankfit::collectors::cuda {

/// Throws as `require` does.
void enable_activities();

/// By itself, CUPTI returns only full buffers, which could be too late for a snapshot or a sample.
void start_flushing();

/// Takes the records that are left, from one of the program's threads.
void finish_activities();

}  // namespace rankfit::collectors::cuda
