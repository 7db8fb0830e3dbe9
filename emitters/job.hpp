#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "core/mpi_library.hpp"
#include "core/process/command.hpp"

namespace rankfit {

/// A job's launch line, and what is known of its MPI library.
struct Job {
  std::uint32_t ranks = 0;
  Command launch;   // the whole line; empty for a bare matrix
  Command program;  // rank 0's own command
  MpiLibrary library;
  MpiLibrary mpirun;  // that the line's mpirun or mpiexec belongs to
};

/// A job as its profile tells of it. This process's host and variables say nothing about it.
struct RecordedJob : Job {
  RecordedJob() = default;
  RecordedJob(std::uint32_t rank_count, Command line, Command own_program, const MpiLibrary& own_library)
      : Job{rank_count, std::move(line), std::move(own_program), own_library, own_library} {}
};

/// A job that this process is about to start, so that its host, variables and files count as the line does.
struct StartingJob : Job {
  /// Asks the launcher and the program which they are. The library of the job's profile counts if the program
  /// does not show its own. The number of ranks is left open.
  explicit StartingJob(Command line, const MpiLibrary& recorded_library = {});

  bool is_library_guessed = false;  // from the modules that are loaded
};

/// The job as its launcher alone sees it. Its CPUs are srun's affair, whichever library it has.
StartingJob without_library(StartingJob job);

/// The library that the mpirun or mpiexec at this path belongs to.
MpiLibrary library_of_mpirun(const std::string& path);

/// The same for the one on a launch line, or else for the one on the PATH.
MpiLibrary launcher_library(const Command& line);

/// Whether this word names Python or the like, or one of its scripts.
bool is_interpreter(const std::string& word);

/// The words of the job's program, with any few prefixes before it.
std::span<const std::string> leading_words(const Job& job);

}  // namespace rankfit
