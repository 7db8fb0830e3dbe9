#include "launch/profiling/job_folders.hpp"

#include <algorithm>

#include "planner/store/pending_run.hpp"
#include "profiler/parts/parts.hpp"

namespace rankfit {

std::vector<std::string> job_folders(const std::filesystem::path& job) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  const bool is_folder = fs::is_directory(job, ignored);
  if (is_folder && !parts::list_parts(job).empty()) return {job};
  std::vector<std::string> folders;
  const std::string start = job.filename().string() + std::string(parts::folder_suffix);
  for (const fs::path& path : fs::directory_iterator(is_folder               ? job
                                                     : job.has_parent_path() ? job.parent_path()
                                                                             : ".",
                                                     ignored)) {
    const std::string name = path.filename();
    if ((is_folder ? name.find(parts::folder_suffix) != std::string::npos : name.starts_with(start)) &&
        fs::is_directory(path, ignored))
      folders.push_back(path.lexically_normal());
  }
  // 'rankfit run' keeps them in its store.
  const Store store(is_folder ? job : job.parent_path());
  for (const std::string& name : folders.empty() && (is_folder || !fs::exists(job, ignored))
                                     ? names_in(store.running())
                                     : std::vector<std::string>()) {
    if (const fs::path path = PendingRun::parts_folder_in(store.running() / name);
        !parts::list_parts(path).empty())
      folders.push_back(path);
  }
  std::ranges::sort(folders);
  return folders;
}

}  // namespace rankfit
