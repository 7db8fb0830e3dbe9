#pragma once

#include "profiler/runtime/recording/part_file.hpp"

// Which of NVIDIA's GPUs the rank uses.
namespace rankfit::runtime {

/// Notes those on which the program has a context now. It starts nothing in a program that has not started
/// CUDA. Only a thread that shares the program's descriptors may call it, as the driver works through those.
void note_gpus_in_use() noexcept;

/// The same for one that is known to be at work, by CUDA's number.
void note_gpu(int number) noexcept;

/// A signal handler may call it.
void write_gpu_use(PartFile& out, int rank);

}  // namespace rankfit::runtime
