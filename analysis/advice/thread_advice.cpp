#include "analysis/advice/thread_advice.hpp"

#include <fmt/format.h>

#include "analysis/lock_groups.hpp"
#include "analysis/region_groups.hpp"
#include "core/parameter.hpp"

namespace rankfit {

void advise_on_locks(const RunData& run, std::vector<Advice>& advice) {
  for (const LockGroup& group : group_locks(run)) {
    if (group.pattern == nullptr) continue;
    std::string evidence = fmt::format("taken {} times, and held for {} each time", group.acquisitions,
                                       duration_text(group.holders_mean_hold));
    if (group.contended > 0) {
      evidence += fmt::format("; threads waited {} times, for {} in all, mostly in {}", group.contended,
                              duration_text(group.wait), run.tree.path_text(group.waiter));
    }
    advice.push_back({"lock", fmt::format("a {} ({})", group.pattern->name, group.kind), evidence,
                      std::string(group.pattern->remedy), group.saving,
                      run.tree.frame(run.tree.owner(group.holder))});
  }
}

void advise_on_regions(const RunData& run, std::vector<Advice>& advice) {
  for (const RegionGroup& region : group_regions(run)) {
    if (region.kind != "parallel" || region.threads <= 1) continue;
    advice.push_back({"threads", "the threads of a parallel region are unbalanced",
                      fmt::format("in its {}, the mean of {:.3g} threads waits for {} ({:.1f}%)",
                                  duration_text(region.seconds), region.threads, duration_text(region.wait),
                                  100 * region.wait / region.seconds),
                      "share its work out evenly, as with schedule(dynamic) or schedule(guided)", region.wait,
                      run.tree.frame(run.tree.owner(region.longest_wait))});
  }
}

}  // namespace rankfit
