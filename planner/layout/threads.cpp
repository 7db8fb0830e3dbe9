#include "planner/layout/threads.hpp"

#include <algorithm>
#include <regex>

#include "core/process/capture.hpp"
#include "core/process/environment.hpp"
#include "core/text.hpp"
#include "emitters/formats.hpp"
#include "emitters/launchers/openmpi/openmpi.hpp"

namespace rankfit {
namespace {

bool links(const Job& job, const char* library_pattern) {
  constexpr std::size_t most_words = 8;  // a program may stand behind a few prefixes
  const std::regex pattern(library_pattern);
  return std::ranges::any_of(
      std::span(job.program).first(std::min(most_words, job.program.size())),
      [&](const std::string& word) { return std::regex_search(libraries_of(word), pattern); });
}

/// What the files of this installation and of the user set.

}  // namespace

Job starting_job(const Command& launch, const std::string& profiled_library) {
  Job job{0, launch, {}, profiled_library};
  job.starts_now = true;
  if (const auto at = find_launcher(launch, mpirun_names)) {
    job.mpirun_version = "version: " + cached_output_of({launch[*at], "--version"});
    if (job.mpirun().name == Vendor::open_mpi)
      job.site_parameters = site_parameters_of(launch[*at], job.mpirun());
  }
  const Format* format = own_format(job);
  if (format == nullptr) return job;
  job.program = format->launcher->own_line(job).value().sections.front().program;
  if (!job.program.empty() && job.program.front() == "--") job.program.erase(job.program.begin());
  const bool is_in_cray_environment = !environment("CRAY_MPICH_VERSION").empty();
  if (links(job, R"(libmpi(ch)?_(cray|gnu|intel|nvidia|aocc|amd)\w*\.so)") ||
      (is_in_cray_environment && profiled_library.empty() && !links(job, R"(libmpi(ch)?\.so)")))
    job.mpi_library = "CRAY MPICH";
  return job;
}

std::uint32_t openmp_threads(const Job& job) {
  const std::string name = "OMP_NUM_THREADS";
  std::string value(job.starts_now ? environment(name) : "");
  for (std::size_t i = 0; i < job.launch.size(); ++i) {
    const std::string& word = job.launch[i];
    if (const std::size_t at = word.find(name + "="); at != std::string::npos)
      value = word.substr(at + name.size() + 1);
    if (word == name && i + 1 < job.launch.size() && parse_digits(job.launch[i + 1]))
      value = job.launch[i + 1];
  }
  return static_cast<std::uint32_t>(
      std::min<std::uint64_t>(max_cpus_per_node, parse_digits(split(value, ',').front()).value_or(0)));
}

bool may_start_threads(const Job& job) {
  const auto is_interpreter = [](const std::string& word) {
    return file_name_of(word).starts_with("python") || word.ends_with(".py") ||
           is_among(file_name_of(word), "julia Rscript java");
  };
  return job.starts_now && (std::ranges::any_of(job.program, is_interpreter) ||
                            links(job, R"(lib(gomp|i?omp5?|nvomp|craymp|openblas|blis|mkl_|tbb))"));
}

}  // namespace rankfit
