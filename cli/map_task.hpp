#pragma once

#include "cli/baseline.hpp"
#include "cli/machine_options.hpp"
#include "cli/search_options.hpp"
#include "mapper/mapper.hpp"

namespace rankfit {

/// A job and its machine, read and ready to be mapped.
struct MapTask {
  /// Without `chosen_format`, the placement is for the usual launcher.
  MapTask(const std::string& input, const std::optional<std::string>& phases, const MachineOptions& options,
          const Format* chosen_format);

  MapRequest request(const Chain& chain, const Search& search, const SearchOptions& options) const;

  Profile profile;
  Machine machine;
  const Format& format;
  Baseline baseline;
};

/// The arguments that `map` and a case of a suite share.
struct MapOptions {
  std::vector<Argument> arguments();
  const Format* chosen_format() const;

  std::string input;
  std::optional<std::string> phases;
  std::optional<std::string> format;
  std::string heuristic = "auto";
  SearchOptions search;
  MachineOptions machine;
};

}  // namespace rankfit
