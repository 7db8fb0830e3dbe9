#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/run_data.hpp"
#include "cli/subcommand.hpp"
#include "core/matrix/entries.hpp"
#include "emitters/formats.hpp"
#include "profiler/format/profile.hpp"

namespace rankfit {

/// Reads a profile, or a matrix as a profile that has nothing but traffic.
Profile read_input(const std::string& path, const MatrixOptions& options = {},
                   const Selection& selection = {});

/// Whether the path stands for Open MPI's monitoring files or an OTF2 trace, which may be a folder.
bool names_foreign_set(const std::string& path);

/// Reads all that a profile holds. Refuses a matrix.
RunData read_profiled_run(const std::string& path, Extras extras = {});

/// The same, or a matrix as a run that has nothing but traffic.
RunData read_run_or_matrix(const std::string& path, const MatrixOptions& options, Extras extras);

void require_collector(const RunData& run, const std::string& collector, const std::string& path);

/// The caveats, and what the collectors lack.
std::vector<std::string> notes_on_run(const RunData& run);

Argument phase_argument(std::optional<std::string>& phases);

Job job_of(const Profile& profile);

/// What a partial profile lacks.
std::vector<std::string> gaps_in(const Profile& profile);

/// What the user should know before trusting the profile's traffic.
std::vector<std::string> caveats(const Profile& profile);

/// With %j and the like replaced.
std::string expanded_output_name(const std::string& name);

/// Throws unless the output can be written, and would replace none of the inputs.
void check_output(const std::string& output, const std::vector<std::optional<std::string>>& inputs);

/// Prints each on a line of standard error.
void print_notes(const std::vector<std::string>& notes);

/// Seconds, from `least` on.
double parse_time(const std::string& text, double least, const std::string& flag);

}  // namespace rankfit
