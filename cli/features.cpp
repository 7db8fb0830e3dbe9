#include "cli/features.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "core/text.hpp"
#include "launch/profiling/runtimes.hpp"

namespace rankfit {

std::vector<Feature> features() {
  const auto was_found = [](std::string_view name) {
    return std::ranges::count(words(RANKFIT_FOUND), name) > 0;
  };
  return {{"PAPI", "hardware counters", was_found("papi")},
          {"libunwind", "collectors and stacks", has_collector("collectors")},
          {"libdw", "functions and source lines", was_found("elfutils")},
          {"OMPT", "OpenMP regions", has_collector("openmp")},
          {"OpenACC", "OpenACC regions", has_collector("openacc")},
          {"OTF2", "reading and writing OTF2 traces", was_found("otf2")},
          {"d3", "pages", was_found("d3")}};
}

std::string version_text() {
  std::vector<std::string_view> with;
  std::vector<std::string_view> without;
  for (const Feature& feature : features()) (feature.is_built ? with : without).push_back(feature.library);
  std::string text =
      fmt::format("rankfit " RANKFIT_VERSION "\nruntimes for: {}", fmt::join(runtime_names(), " "));
  if (!with.empty()) text += fmt::format("\nbuilt with: {}", fmt::join(with, " "));
  if (!without.empty()) text += fmt::format("\nbuilt without: {}", fmt::join(without, " "));
  return text;
}

}  // namespace rankfit
