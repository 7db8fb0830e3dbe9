#include "cli/options/experiment_flags.hpp"

#include <filesystem>
#include <utility>

#include "cli/options/result_output.hpp"
#include "core/io/output_file.hpp"
#include "core/text.hpp"
#include "profiler/parts/parts.hpp"
#include "report/html/page.hpp"

namespace rankfit {

std::vector<Argument> ExperimentFlags::arguments(const std::string& runs_help,
                                                 const std::string& output_help) {
  return {
      {"--runs", "N", runs_help, &runs},
      {"--minutes", "M", "For all the runs; one that is still going then is ended", &minutes},
      {"--timer", "REGEX",
       "Its first group is the program's own time in seconds; by default the wall time counts", &timer},
      {"--json", "", "Print the results as JSON", &json},
      output_argument(output_help + ". A name that ends in .html is taken as by --page", &output),
      {"--page", "FILE", "Write a page with plots of the run times too", &page, Argument::Role::output_name},
      {"--logs", "FOLDER", "Keep the output of each run there", &logs, Argument::Role::output_name}};
}

std::optional<std::uint32_t> ExperimentFlags::parse_runs() const {
  return runs ? std::optional(parse_number(*runs, 1, most_runs, "number of runs", {"--runs"})) : std::nullopt;
}

std::optional<std::chrono::steady_clock::time_point> ExperimentFlags::deadline() const {
  if (!minutes) return std::nullopt;
  const double count = parts::parse_seconds(*minutes).value_or(0);
  if (count <= 0)
    throw InputError({"--minutes"}, quote(*minutes) + " is not a usable time",
                     "give minutes, such as 30 or 0.5");
  return std::chrono::steady_clock::now() +
         std::chrono::ceil<std::chrono::milliseconds>(std::chrono::duration<double>(60 * count));
}

std::optional<Timer> ExperimentFlags::parse_timer() const {
  return timer ? std::optional(Timer(*timer)) : std::nullopt;
}

void ExperimentFlags::check_paths(const std::vector<std::optional<std::string>>& inputs) {
  if (output && !page && names_a_page(*output)) page = std::exchange(output, std::nullopt);
  if (page) require_pages({*page}), check_output(*page, inputs);
  if ((output && is_standard_output(*output)) || (page && is_standard_output(*page)))
    throw InputError({"-o"}, "the results are printed anyway", "name a file, or give --json");
  if (output && lowercase(*output) != "none") check_output(*output, inputs);
  std::error_code ignored;
  if (logs) std::filesystem::create_directories(*logs, ignored);
}

}  // namespace rankfit
