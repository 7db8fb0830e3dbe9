#include "planner/layout/threads.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/process/environment.hpp"
#include "core/process/linked_libraries.hpp"
#include "core/text.hpp"
#include "topology/node/node.hpp"

namespace rankfit {
namespace {

constexpr const char* threads_variable = "OMP_NUM_THREADS";

/// `inherited` counts unless the line sets another value. Any word may do that, also one for a shell or a
/// container, and to miss it would squeeze the threads onto one core.
std::uint32_t requested_threads(const Job& job, std::string_view inherited) {
  const std::string assignment = std::string(threads_variable) + "=";
  std::string_view value = trim(inherited);
  for (std::size_t i = 0; i < job.launch.size(); ++i) {
    const std::string_view word = job.launch[i];
    if (const std::size_t at = word.rfind(assignment); at != std::string_view::npos)
      value = word.substr(at + assignment.size());
    if (word == threads_variable && i + 1 < job.launch.size() && parse_digits(job.launch[i + 1]))
      value = job.launch[i + 1];
  }
  const std::optional<std::uint64_t> count =
      parse_digits(value.substr(0, value.find_first_not_of("0123456789")));
  return static_cast<std::uint32_t>(std::min<std::uint64_t>(max_cpus_per_node, count.value_or(0)));
}

/// Processes that a rank starts need cores as threads do.
bool may_start_processes(const StartingJob& job) {
  using namespace std::string_view_literals;
  const std::optional<LinkedMpi> linked = linked_mpi(leading_words(job));
  const std::string bytes = linked ? start_of_program(linked->program) : "";
  return std::ranges::any_of(std::array{"\0fork\0"sv, "\0system\0"sv, "\0popen\0"sv, "\0posix_spawn"sv},
                             [&](std::string_view name) { return bytes.find(name) != std::string::npos; });
}

}  // namespace

std::uint32_t recorded_threads(const Profile& profile) {
  const auto kept_busy = static_cast<std::uint32_t>(
      std::min<double>(max_cpus_per_node, std::ceil(cores_kept_busy(profile.loads) / 1.25)));
  return std::max({1U, profile.busy_threads, kept_busy});
}

RankThreads threads_of(const RecordedJob& job, const Profile& profile) {
  const std::uint32_t seen = recorded_threads(profile);
  const std::uint32_t possible = std::max(seen, requested_threads(job, ""));
  return {profile.loads.empty() ? possible : seen, possible};
}

RankThreads threads_of(const StartingJob& job, const Profile& profile, const LaunchOptions& line) {
  const std::uint32_t seen = recorded_threads(profile);
  const std::uint32_t asked = openmp_threads(job);
  const bool is_unseen = profile.loads.empty();
  // OMP_NUM_THREADS is often set for programs that have no threads. Without it, OpenMP takes what it finds.
  const bool uses_openmp = (asked > seen || (asked == 0 && is_unseen)) && may_start_threads(job.program);
  const std::uint32_t known = uses_openmp || is_unseen ? std::max(seen, asked) : seen;
  return {known, (uses_openmp && asked == 0) || may_start_processes(job)
                     ? max_cpus_per_node
                     : std::max({seen, asked, line.threads})};
}

bool may_start_threads(std::span<const std::string> program) {
  const auto has_threads = [](const LinkedLibrary& library) {
    return std::ranges::any_of(
        words("libgomp libomp libiomp libnvomp libcraymp libopenblas libblis libmkl_ libtbb"),
        [&](std::string_view start) {
          return library.name.starts_with(start) || file_name_of(library.path).starts_with(start);
        });
  };
  return std::ranges::any_of(program, is_interpreter) ||
         std::ranges::any_of(linked_libraries(program.first(std::min<std::size_t>(program.size(), 8))),
                             has_threads);
}

std::uint32_t openmp_threads(const StartingJob& job) {
  return requested_threads(job, environment(threads_variable));
}

}  // namespace rankfit
