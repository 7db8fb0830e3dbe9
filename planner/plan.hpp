#pragma once

#include "cli/options/input_flags.hpp"
#include "cli/options/layout_flags.hpp"
#include "cli/options/machine_flags.hpp"
#include "cli/options/search_flags.hpp"
#include "mapper/mapper.hpp"
#include "mapper/verdict.hpp"

namespace rankfit {

/// A job and its machine, read and ready to be mapped.
struct MapTask : JobLayout {
  /// For the profiled launch line. Without `chosen_format`, the placement is for the usual launcher.
  static MapTask of_profile(Profile profile, const std::string& input, const MachineOptions& machine,
                            const JobOptions& job, const Format* chosen_format);

  /// Without the wrapper, a format that holds only hosts leaves the cores to the launcher.
  MapRequest request(const Chain& chain, const Search& search, const SearchOptions& options,
                     bool has_wrapper = false) const;

  /// Nothing for a machine that is a distance matrix.
  std::optional<Prediction> predict(const Machine& reach, const Placement& placement) const;

  /// There is a prediction if the objective was time.
  struct Judgement {
    std::optional<Prediction> prediction;
    Verdict verdict;
  };
  Judgement judge(const MapRequest& request, const Mapping& mapping) const;

  Profile profile;
  Job job;
  const Format& format;
};

/// The flags that give each rank its devices.
std::vector<Argument> device_arguments(DeviceChoice& devices);

/// What the user should know if a device was asked for that a host lacks.
std::vector<std::string> device_notes(const Machine& machine, DeviceChoice devices);

/// The arguments that `map` and a case of a suite share.
struct MapOptions {
  std::vector<Argument> arguments();
  const Format* chosen_format() const;

  InputOptions input;
  std::optional<std::string> format;
  std::string heuristic = "auto";
  SearchOptions search;
  JobOptions job;
  MachineOptions machine;
};

}  // namespace rankfit
