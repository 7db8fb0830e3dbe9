#include "report/diff_report.hpp"

#include <fmt/format.h>

#include "analysis/run_input.hpp"
#include "core/parameter.hpp"
#include "core/text.hpp"
#include "profiler/format/input.hpp"

namespace rankfit {

DiffReport diff_report(NamedRun first, NamedRun second, Scaling scaling) {
  DiffReport report{{first.path, second.path}, scaling};
  for (const auto& [path, data] : {first, second}) {
    if (data.seconds() == 0)
      throw InputError({path}, "the run took no time in the phases that count", "record a longer one");
    for (const std::string& note : notes_on_run(data)) report.notes.push_back(printable(path) + ": " + note);
    for (const std::string& gap : gaps_in(data.profile)) report.gaps.push_back(printable(path) + ": " + gap);
  }
  const RunDifference& difference = report.difference = compare_runs(first.data, second.data, scaling);
  if (scaling != Scaling::none && difference.second_workers <= difference.first_workers) {
    throw InputError(
        {second.path},
        fmt::format("it has {} ranks or busy threads, and {} has {}", difference.second_workers,
                    quote(first.path), difference.first_workers),
        fmt::format("name the smaller run first, or leave out {}; threads count if both runs have samples",
                    Parameter::scaling));
  }
  if (program_name(first.data.profile) != program_name(second.data.profile))
    report.notes.push_back(fmt::format("the programs differ: {} and {}",
                                       quote(program_name(first.data.profile)),
                                       quote(program_name(second.data.profile))));
  if (difference.lines.empty())
    report.notes.emplace_back(
        fmt::format("lines are compared if both runs were recorded with {} samples", Parameter::collect));
  return report;
}

}  // namespace rankfit
