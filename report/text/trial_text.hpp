#pragma once

#include <nlohmann/json.hpp>

#include "measure/trial/trial.hpp"

namespace rankfit {

/// `predicted` has the model's speed-up for each entry, where there is one.
struct TrialResults {
  const Trial& trial;
  std::vector<std::optional<double>> predicted;
  bool has_timer;

  std::string text() const;
  nlohmann::ordered_json json() const;
  void write_as_page(std::ostream& out, const std::string& launch_line) const;

 private:
  std::string conclusion() const;
};

}  // namespace rankfit
