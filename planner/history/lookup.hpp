#pragma once

#include "planner/identity/job_inputs.hpp"
#include "planner/store/run_note.hpp"

namespace rankfit {

/// What a store has to say about a job that is about to start.
struct StoreLookup {
  RunNote note;
  std::optional<std::filesystem::path> profile;  // to map by; without one, the note's run says why
  std::vector<MeasuredRun> runs;                 // of this job so far
  std::optional<std::string> skip_reason;        // why not to look for a placement, though there is a profile
  std::string flaw{};  // why that is nothing to map by, if it is kept for its binding alone
};

/// The note of a job that nothing is known of.
RunNote first_note(const JobInputs& job);

StoreLookup look_up_job(const Store& store, JobInputs& job);

}  // namespace rankfit
