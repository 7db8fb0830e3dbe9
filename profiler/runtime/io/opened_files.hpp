#pragma once

#include "profiler/runtime/recording/part_file.hpp"

// Many programs name no input on their command line, so 'rankfit run' knows a job by the files that it opens.
// The functions that note one neither allocate nor lock, since anything may open a file.
namespace rankfit::runtime {

inline bool is_noting_files = false;

/// While MPI starts, the files that are opened are its own.
void pause_noting_files();
void resume_noting_files();

/// `flags` are those of open(2), and `folder` is the descriptor that a relative path starts at.
void note_opened(int descriptor, int folder, const char* path, int flags) noexcept;
void note_closing(int descriptor) noexcept;

/// The program's own file, and those on its standard streams.
void note_inherited_files() noexcept;

/// Writes the record of the files, for a sample of the ranks.
void write_opened_files(PartFile& out, int rank, int ranks);

}  // namespace rankfit::runtime
