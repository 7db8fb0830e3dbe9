#pragma once

#include <atomic>

#include "profiler/runtime/recording/part_file.hpp"

// Many programs name no input on their command line, so 'rankfit run' knows a job by the files that it opens.
// They also show whether a rank depends on its host's own disk. The functions that note one neither allocate
// nor lock, since anything may open a file.
namespace rankfit::runtime {

inline std::atomic<bool> is_noting_files = false;

/// While MPI starts, the files that are opened are its own.
void pause_noting_files();
void resume_noting_files();

/// `flags` are those of open(2), and `folder` is the descriptor that a relative path starts at.
void note_opened(int descriptor, int folder, const char* path, int flags) noexcept;
void note_closing(int descriptor) noexcept;

/// MPI has just opened it for the program.
void note_mpi_file(const char* path) noexcept;

/// The program's own file, and those on its standard streams.
void note_inherited_files() noexcept;

/// Writes the records of the files, for a sample of the ranks. `folder` is that of the parts.
void write_opened_files(PartFile& out, int rank, int ranks, const char* folder);

}  // namespace rankfit::runtime
