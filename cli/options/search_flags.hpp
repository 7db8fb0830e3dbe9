#pragma once

#include "cli/subcommand.hpp"
#include "mapper/mapper.hpp"

namespace rankfit {

/// The flags that say how hard to look for a placement.
class SearchOptions {
 public:
  /// The command's own arguments, and then these.
  std::vector<Argument> after(std::vector<Argument> own);

  /// The time limit counts from now.
  Search search() const;
  int threads() const;
  Objective objective_on(const Machine& machine) const;
  bool may_pack() const { return pack_; }
  std::vector<Rank> pinned(std::uint32_t ranks) const;
  std::optional<double> seconds() const;

  std::optional<std::string> time_limit;
  std::optional<std::string> pins;
  std::optional<std::string> objective;

 private:
  std::string effort_ = "default";
  bool pack_ = false;
  std::string seed_ = "1";
  std::optional<std::string> threads_;
};

/// The catalog, for a flag's help.
std::string heuristics_help();

}  // namespace rankfit
