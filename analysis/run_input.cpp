#include "analysis/run_input.hpp"

#include <fmt/format.h>

#include "core/parameter.hpp"
#include "core/text.hpp"
#include "profiler/format/input.hpp"

namespace rankfit {

RunData read_profiled_run(const std::string& path, Extras extras) {
  LineReader lines = open_input(path);
  return read_run(lines, extras);
}

void require_collector(const RunData& run, const std::string& collector, const std::string& path) {
  if (!run.collectors.contains(collector))
    throw InputError({path}, "the profile has no " + collector,
                     fmt::format("record it with 'rankfit profile {} {}'", Parameter::collect, collector));
}

RunData read_run_or_matrix(const std::string& path, const MatrixOptions& options, Extras extras) {
  RunData run;
  if (auto matrix =
          read_unless_profile(path, options, [&](LineReader& lines) { run = read_run(lines, extras); })) {
    run.profile = std::move(*matrix);
    derive_times(run);
  }
  return run;
}

std::vector<std::string> notes_on_run(const RunData& run) {
  std::vector<std::string> notes = caveats(run.profile, Phases::are_fixed);
  for (const std::string& note : run.notes) notes.push_back(printable(note));
  if (run.has_crowded_cpus || waited_for_cpus(run.profile.loads))
    notes.emplace_back(
        "busy ranks or threads took turns on CPUs, so the times include waiting for a CPU, those in MPI most "
        "of all");
  return notes;
}

}  // namespace rankfit
