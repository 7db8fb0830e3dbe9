#include "measure/quality/suite_run.hpp"

#include <chrono>
#include <filesystem>

#include "planner/placement_files.hpp"
#include "planner/plan.hpp"

namespace rankfit {
namespace {

/// The paths in a suite start from its own folder.
class InFolderOf {
 public:
  explicit InFolderOf(const std::string& file) {
    std::filesystem::current_path(std::filesystem::absolute(file).parent_path());
  }
  InFolderOf(const InFolderOf&) = delete;
  InFolderOf& operator=(const InFolderOf&) = delete;
  ~InFolderOf() {
    std::error_code ignored;
    std::filesystem::current_path(earlier_, ignored);
  }

 private:
  std::filesystem::path earlier_ = std::filesystem::current_path();
};

}  // namespace

CaseResult run_case(const std::string& suite_path, const SuiteCase& entry,
                    const std::function<MapOptions()>& read_options) try {
  const InFolderOf folder(suite_path);
  const auto start = std::chrono::steady_clock::now();
  auto [input, options, format] = read_options();
  options.machine.uses_site = false;
  options.search.start = start;
  // What is stored is a cost, which only this objective tries to keep low.
  if (!options.search.objective) options.search.objective = Objective::distance;
  JobLayout layout =
      lay_out_recorded(input.read(), input.name(), options, format != nullptr ? format : &fallback_format());
  layout.delivery = delivery_by_files(layout, {}, Destination::stream);
  const WideCount cost = make_plan(layout, options).mapping.metrics.cost;
  return {cost, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count(), {}};
} catch (const InputError& error) {
  return {0, 0, InputError(entry.where, error).what()};
}

}  // namespace rankfit
