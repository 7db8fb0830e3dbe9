#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "planner/layout/job_layout.hpp"
#include "planner/layout/threads.hpp"

namespace rankfit {

/// The steps that the layouts of a recorded and a starting job share.
class LayoutSteps {
 public:
  using HostOfRank = std::vector<std::uint32_t>;

  /// What to say if the ranks do not fit.
  struct Refusal {
    Where where;
    std::string remedy;
  };

  LayoutSteps(MachineParts parts, std::uint32_t ranks, const LaunchOptions& line, const PlanOptions& options,
              Refusal refusal);

  const Machine& machine() const { return machine_; }
  Machine take_machine() { return std::move(machine_); }
  /// Whether the options or the launch line say how many cores a rank has.
  bool has_given_cores() const { return cores_.has_value(); }

  /// The slots of each host.
  std::vector<std::uint32_t> room() const;

  /// Without a launch line that fixes the ranks of a host, threads get their cores wherever there are enough.
  void spread_out_for(std::uint32_t threads);

  /// Threads get the cores that the ranks of the fullest host leave over.
  void cut_slots_for(const HostOfRank& hosts, const RankThreads& threads);

  /// The launcher's own placement, with the ranks on these hosts.
  Baseline launcher_default(const Launcher& launcher, const DefaultPolicy& policy,
                            const HostOfRank& hosts) const;

  [[noreturn]] void refuse_for_lack_of_room() const;

 private:
  std::uint32_t ranks_;
  const LaunchOptions& line_;
  Refusal refusal_;
  std::optional<std::uint32_t> cores_;
  Machine machine_;
};

/// Whether a profile shows where its launcher puts all ranks of a job of this size.
bool shows_default(const Profile& profile, std::uint32_t ranks);

/// Takes where a run with these options was seen to be, unless that is just the default.
void adopt_recorded(Baseline& baseline, Placement recorded, const Command& mapping_options);

}  // namespace rankfit
