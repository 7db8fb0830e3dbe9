#pragma once

#include "planner/identity/job_inputs.hpp"
#include "planner/store/store.hpp"

// A store's folder may hold profiles that 'rankfit profile' or an earlier release has left there. They say
// nothing of their inputs' contents, nor of how their job ended.
namespace rankfit {

/// Their file names.
std::vector<std::string> loose_profiles(const std::filesystem::path& folder);

/// The file name of the newest good one that has this job's words and ranks, and is younger than its inputs.
std::optional<std::string> loose_profile_of(const Store& store, const JobInputs& job);

}  // namespace rankfit
