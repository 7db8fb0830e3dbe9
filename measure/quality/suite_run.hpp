#pragma once

#include <functional>
#include <string>

#include "measure/quality/suite.hpp"
#include "planner/options.hpp"

namespace rankfit {

/// The arguments of a suite's case.
struct MapOptions {
  InputOptions input;
  PlanOptions plan;
  const Format* format = nullptr;
};

struct CaseResult {
  WideCount cost = 0;
  double seconds = 0;
  std::string error;  // why the case could not be mapped
};

/// Maps a case in the folder of its suite, where `read_options` is called too. The cost depends on neither
/// the site nor the batch job.
CaseResult run_case(const std::string& suite_path, const SuiteCase& entry,
                    const std::function<MapOptions()>& read_options);

}  // namespace rankfit
