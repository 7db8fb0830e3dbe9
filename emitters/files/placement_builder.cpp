#include "emitters/files/placement_builder.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace rankfit {

PlacementBuilder::PlacementBuilder(const Machine& machine, std::uint32_t ranks)
    : machine_(machine), placement_(ranks, Slot(nobody)), occupants_(machine.slots(), nobody) {}

Rank PlacementBuilder::next_rank(const Where& where) const {
  if (assigned_ == placement_.size()) {
    throw InputError(where, fmt::format("the file places more than the job's {} ranks", placement_.size()),
                     "check that it belongs to this job");
  }
  return Rank(assigned_);
}

void PlacementBuilder::assign(Rank rank, Slot slot, const Where& where) {
  if (placement_[rank.value] != Slot(nobody)) {
    throw InputError(where, fmt::format("rank {} is placed twice", rank.value), "keep one of its lines");
  }
  if (!is_free(slot)) {
    throw InputError(
        where,
        fmt::format("ranks {} and {} share slot {} (core {} of {})", occupants_[slot.value], rank.value,
                    slot.value, machine_.core(slot).number, machine_.host_name(slot)),
        "give each rank a place of its own");
  }
  placement_[rank.value] = slot;
  occupants_[slot.value] = rank.value;
  ++assigned_;
}

Placement PlacementBuilder::finish(const Where& end) && {
  if (const auto gap = std::ranges::find(placement_, Slot(nobody)); gap != placement_.end()) {
    throw InputError(end,
                     fmt::format("the file places {} of {} ranks, and not rank {}", assigned_,
                                 placement_.size(), gap - placement_.begin()),
                     "place every rank; the file may be truncated, or belong to another job");
  }
  return std::move(placement_);
}

}  // namespace rankfit
