#pragma once

#include <nlohmann/json.hpp>

#include "planner/plan.hpp"
#include "planner/store/stored_json.hpp"

namespace rankfit {

/// A trial's file lies beside its input, with this added to the name.
inline constexpr std::string_view trial_suffix = ".trial";

/// What a trial has found out, for `run`.
struct SavedTrial {
  bool keeps_default = false;
  std::optional<Placement> winner;
  std::optional<Objective> objective;  // by which the winner was made
  double speedup = 1;
};

/// What a trial is of.
struct TrialSubject {
  const MapRequest& request;
  const Job& job;
};

/// What a trial would say if it ended now.
struct TrialState {
  nlohmann::ordered_json results;
  bool is_decided;
  const Plan* winner;  // null unless a placement has won
};

/// The file of a trial that is going on. It always says what the trial would say if it ended now.
class TrialFile {
 public:
  /// An empty path saves nothing.
  TrialFile(std::string path, const TrialSubject& subject);

  /// An undecided trial leaves the decision of an earlier one in place. A fault is reported, and not thrown.
  void update(const TrialState& state);

  /// What has become of the file.
  const std::string& remark() const { return remark_; }

 private:
  std::string path_;
  TrialSubject subject_;
  std::string earlier_decision_;
  std::string remark_ = "nothing is saved";
};

/// On another allocation than that of the trial, only the objective carries over. Throws InputError if the
/// file is faulty, or is of another job.
SavedTrial read_trial_file(const std::string& path, const TrialSubject& subject);

}  // namespace rankfit
