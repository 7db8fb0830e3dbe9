#pragma once

#include <chrono>

#include "cli/options/matrix_flags.hpp"
#include "report/report.hpp"

namespace rankfit {

/// Maps a reported run, under the rules of the command that the report then offers.
class ReportMapper {
 public:
  /// The command's own arguments, and then those of the search, the job and the machine.
  std::vector<Argument> after(std::vector<Argument> own);

  /// Refuses bad values, even if nothing will be mapped.
  void check() const;
  int threads() const { return search_.threads(); }
  std::vector<std::optional<std::string>> files() const { return machine_.files(); }

  /// Adds the verdict, and any advice. A machine that the user has described must fit; any other only might.
  void judge(Report& report);

  MatrixFlags matrix;

 private:
  MappedRun map(const Report& report);

  /// The start of a line for another command, with the flags that the user has given here.
  Command words_for(const std::string& command, const std::string& input);

  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  SearchOptions search_;
  JobOptions job_;
  MachineOptions machine_;
};

}  // namespace rankfit
