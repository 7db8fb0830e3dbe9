#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace rankfit {

/// The folders of the running job that is to leave this profile, or of all jobs in this folder or store.
std::vector<std::string> job_folders(const std::filesystem::path& job);

}  // namespace rankfit
