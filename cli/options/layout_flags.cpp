#include "cli/options/layout_flags.hpp"

#include <algorithm>

#include "core/text.hpp"

namespace rankfit {
namespace {

std::span<const Format> launcher_formats() {
  return {formats().begin(), std::ranges::find(formats(), nullptr, &Format::launcher)};
}

}  // namespace

std::vector<Argument> JobOptions::after(std::vector<Argument> own, bool with_launcher) {
  own.push_back({"--cores-per-rank", "N",
                 "For ranks with threads; by default as the launch line or the profile has it",
                 &cores_per_rank_});
  if (with_launcher)
    own.push_back({"--launcher", "NAME",
                   "Whose default placement to compare with: " + choices(launcher_formats()), &launcher_});
  return own;
}

const Format& JobOptions::baseline_format(const Format* chosen_format, const Job& job) const {
  const std::span<const Format> table = launcher_formats();
  if (launcher_) return find_by_name(table, *launcher_, "launcher", {"--launcher"});
  if (chosen_format != nullptr && chosen_format->launcher != nullptr) return *chosen_format;
  const Format& usual = usual_format(job);
  const Format* own = own_format(job);
  return own != nullptr && !usual.launcher->can_start(job.library()) ? *own : usual;
}

JobLayout JobOptions::stage(MachineParts parts, const Profile& profile, const Job& job,
                            const Format* chosen_format, const std::string& input) const {
  std::optional<std::uint32_t> cores;
  if (cores_per_rank_)
    cores = parse_number(*cores_per_rank_, 1, max_cpus_per_node, "core count", {"--cores-per-rank"});
  return lay_out(std::move(parts),
                 {profile, job, *baseline_format(chosen_format, job).launcher, cores, input});
}

}  // namespace rankfit
