#pragma once

#include <filesystem>
#include <functional>

#include "mapper/mapper.hpp"
#include "planner/store/store.hpp"

namespace rankfit {

/// The same for hosts with other names, if they lie alike in the network and the job is held to the same
/// rules.
std::string allocation_fingerprint(const MapRequest& request);

/// The result of an earlier search for the same request on a like allocation. A search that found nothing is
/// remembered as the default placement.
class PlacementCache {
 public:
  /// `seconds` are what a search may take now. `request` has the speeds as given, and `learns` says whether
  /// the search has those of the profile.
  PlacementCache(Store store, const MapRequest& request, bool learns, double seconds);

  /// Nothing if the earlier search ran out of time, and there is now much more.
  std::optional<Mapping> load() const;

  /// A store that cannot be written only forgets.
  void save(const Mapping& mapping) const;

 private:
  Store store_;
  const MapRequest& request_;
  double seconds_;
  std::filesystem::path path_;
};

/// Has `write` make this file among the placements, and makes room for it. Returns whether that succeeded.
bool keep_among_placements(const Store& store, const std::filesystem::path& path,
                           const std::function<void()>& write);

}  // namespace rankfit
