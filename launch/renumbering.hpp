#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/process/subprocess.hpp"
#include "emitters/line/launch_line.hpp"

namespace rankfit {

struct RenumberingRules {
  std::uint32_t ranks;
  double planner_seconds;
  bool is_forced = false;
  bool is_strict = false;  // the program ends in MPI_Init unless the planner lets it go on
  std::string program{};   // its file name, if a script may start others
};

/// The variables that make the ranks of a job consult a planner through this folder.
std::vector<Variable> renumbering_variables(const std::string& folder, const RenumberingRules& rules);

/// The planner's side of one launch. It plans in a process of its own, so that the ranks get an answer
/// whatever becomes of that.
class Renumbering {
 public:
  struct Answer {
    std::vector<std::uint32_t> new_ranks{};  // none to leave them as they are
    bool ends_program = false;
    std::string details{};  // for the caller
  };

  /// Its argument waits for the ranks, and returns their lines.
  using Planner = std::function<Answer(const std::function<std::string()>& await_processes)>;

  struct Result {
    std::optional<std::string> details;  // of the answer that the ranks have followed
    std::string failure{};               // or why there is none; they then run as typed
    double seconds = 0;                  // that they have waited
  };

  /// Makes the folder. Throws InputError if it cannot.
  Renumbering(std::string folder, const RenumberingRules& rules, const Planner& planner);

  /// Call it now and then while the job runs, and whenever a child process ends. Nothing until the ranks have
  /// gone on.
  std::optional<Result> poll();

  /// Once the job has ended.
  Result finish();

 private:
  void pass_answer_on();

  std::string folder_;
  RenumberingRules rules_;
  std::optional<Subprocess> planner_;
  Result planned_;
  bool renumbers_ = false;
};

}  // namespace rankfit
