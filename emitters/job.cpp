#include "emitters/job.hpp"

#include <algorithm>

#include "core/process/capture.hpp"
#include "core/process/environment.hpp"
#include "core/process/linked_libraries.hpp"
#include "core/text.hpp"
#include "emitters/formats.hpp"

namespace rankfit {

StartingJob::StartingJob(Command line, const MpiLibrary& recorded_library)
    : Job{0, std::move(line), {}, recorded_library, recorded_library} {
  if (const auto at = find_launcher(launch, mpirun_names)) mpirun = library_of_mpirun(launch[*at]);
  const Format* format = own_format(*this);
  if (format == nullptr) return;
  program = format->launcher->own_line(*this).value().sections.front().program;
  if (!program.empty() && program.front() == "--") program.erase(program.begin());

  const std::optional<LinkedMpi> linked = linked_mpi(leading_words(*this));
  if (linked &&
      (library.vendor == MpiLibrary::Vendor::unknown || linked->library.vendor == MpiLibrary::Vendor::cray))
    library = linked->library;
  is_library_guessed =
      !linked && library.vendor == MpiLibrary::Vendor::unknown && !environment("CRAY_MPICH_VERSION").empty();
  if (is_library_guessed) library = {MpiLibrary::Vendor::cray, MpiLibrary::Abi::mpich};
}

StartingJob without_library(StartingJob job) {
  if (job.library.vendor == MpiLibrary::Vendor::cray) job.library = {};
  return job;
}

MpiLibrary library_of_mpirun(const std::string& path) {
  return MpiLibrary::from_version_text(cached_output_of({path, "--version"}));
}

MpiLibrary launcher_library(const Command& line) {
  const std::optional<std::size_t> at = find_launcher(line, mpirun_names);
  return library_of_mpirun(at ? line[*at] : "mpirun");
}

bool is_interpreter(const std::string& word) {
  const std::string_view name = file_name_of(word);
  return name.starts_with("python") || name.ends_with(".py") || is_among(name, "julia Rscript java");
}

std::span<const std::string> leading_words(const Job& job) {
  constexpr std::size_t most_words = 8;
  return std::span(job.program).first(std::min(most_words, job.program.size()));
}

}  // namespace rankfit
