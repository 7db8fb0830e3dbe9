#include "profiler/runtime/recording/settings.hpp"

#include <unistd.h>

#include <array>
#include <climits>
#include <cstdio>

#include "profiler/parts/output_name.hpp"
#include "profiler/parts/parts.hpp"
#include "profiler/runtime/system/process.hpp"

namespace rankfit::runtime {
namespace {

std::string absolute(std::string value) {
  std::array<char, PATH_MAX> directory{};
  if (value.empty() || value.starts_with('/') || ::getcwd(directory.data(), directory.size()) == nullptr)
    return value;
  return std::string(directory.data()) + "/" + value;
}

Seconds seconds_in(const char* variable, Settings::Warnings warnings) {
  const std::string text = environment(variable);
  const std::optional<double> seconds = parts::parse_seconds(text);
  if (!seconds && !text.empty() && warnings == Settings::Warnings::on)
    std::fprintf(stderr, "rankfit: warning: %s is not a number of seconds, and is ignored\n", variable);
  return Seconds(seconds.value_or(0));
}

}  // namespace

Settings Settings::from_environment(Warnings warnings) {
  Settings settings;
  settings.folder = absolute(environment(parts::folder_variable));
  if (const std::string name = environment(parts::output_variable);
      settings.folder.empty() && !name.empty()) {
    // Under an mpirun, the ranks of the first node see another step than the rest.
    const bool is_a_step =
        environment("OMPI_COMM_WORLD_SIZE").empty() && environment("MPI_LOCALNRANKS").empty();
    settings.output = absolute(parts::expand_output_name(name, {launch_name()}));
    settings.folder = absolute(parts::expand_output_name(
                                   name, {.job = launch_name(), .has_host = false, .has_step = is_a_step}))
                          .append(parts::folder_suffix);
  }
  settings.counters = environment(parts::counters_variable);
  settings.skip = seconds_in(parts::skip_variable, warnings);
  settings.snapshot_interval = seconds_in(parts::interval_variable, warnings);
  settings.hang_timeout = seconds_in(parts::hang_variable, warnings);
  settings.pcontrol_has_names = environment(parts::pcontrol_variable) == "1";
  settings.is_watched = !environment(parts::watch_variable).empty();
  return settings;
}

}  // namespace rankfit::runtime
