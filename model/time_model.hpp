#pragma once

#include <span>
#include <vector>

#include "core/traffic.hpp"
#include "model/link_map.hpp"
#include "model/memory_map.hpp"
#include "model/turns.hpp"

namespace rankfit {

/// What one rank asks of its node, apart from its messages.
struct RankWork {
  double compute_seconds;  // on a performance core
  double memory_bytes;     // of all its threads
  double threads = 1;      // that it keeps busy
};

inline constexpr double efficiency_core_slowness = 1.6;

/// What each thing that a placement decides costs in time. docs/prediction.md has the model.
class TimeModel {
 public:
  /// Between two slots of one host.
  struct Path {
    double latency;
    double seconds_per_byte;

    double seconds(double bytes, double messages) const {
      return messages * latency + bytes * seconds_per_byte;
    }
  };

  /// `work` has an entry for each rank, or none.
  TimeModel(const Machine& machine, std::span<const RankWork> work, const Turns* turns = nullptr,
            Nics nics = Nics::apart);

  /// For a search in which whole hosts trade their ranks, and so cannot say which NIC takes what.
  TimeModel with_nics_as_one() const { return {machine_, work_, turns_, Nics::as_one}; }

  const Machine& machine() const { return machine_; }
  const LinkMap& links() const { return links_; }
  std::span<const RankWork> work() const { return work_; }

  std::size_t turn_count() const { return turns_ != nullptr ? turns_->count : 1; }
  Turns::Timing timing_of(Rank from, Rank to) const {
    return turns_ != nullptr ? turns_->of(from, to) : Turns::Timing{};
  }

  const Path& path_at(std::size_t level) const { return paths_[level]; }
  /// What a byte for another host costs its sender, beside its time on the links: no less than one that
  /// stays.
  double seconds_per_remote_byte() const { return seconds_per_remote_byte_; }
  bool crosses_bus(Slot a, Slot b) const {
    return slot_traits_[a.value].package != slot_traits_[b.value].package;
  }

  double compute_seconds(std::uint32_t rank, Slot slot) const {
    return work_[rank].compute_seconds * (slot_traits_[slot.value].is_slow ? efficiency_core_slowness : 1);
  }

  const MemoryMap& memory() const { return memory_; }
  /// That the heaviest rank's memory traffic takes with nothing in its way.
  double least_memory_seconds() const { return least_memory_seconds_; }

  /// Adds an all-to-all to the bytes on each link and to its members' own seconds, host by host.
  void add_all_to_all(const AllToAll& all_to_all, const Placement& placement, std::span<double> link_bytes,
                      std::span<double> own_seconds) const;

 private:
  struct SlotTraits {
    std::uint32_t package;

    bool is_slow;
  };

  const Machine& machine_;
  LinkMap links_;
  MemoryMap memory_;
  std::span<const RankWork> work_;
  const Turns* turns_;
  double seconds_per_remote_byte_;
  std::vector<Path> paths_;  // by level
  std::vector<SlotTraits> slot_traits_;
  double least_memory_seconds_ = 0;
};

}  // namespace rankfit
