#pragma once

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

/// How long a job took when it was last mapped from a profile of the user's, which may be that of a short
/// test.
std::optional<double> load_length(const Store& store, const std::string& key);
void store_length(const Store& store, const std::string& key, double seconds);

/// Whether that job's last run had other partners than the profile.
bool had_other_partners(const Store& store, const std::string& key);
void note_partners(const Store& store, const std::string& key, bool are_others);

/// Writes a table of the launcher's and the program's ranks for the user. Returns its path, if it could.
std::optional<std::filesystem::path> store_rank_numbers(const Store& store, const std::string& run_id,
                                                        std::span<const std::uint32_t> new_ranks);

/// Why the ranks of an earlier run were not renumbered.
struct StoredDoubt {
  bool is_binding = false;  // a wrapper may choose CPUs or devices by the launcher's numbers
  std::string reason;
};
std::optional<StoredDoubt> load_doubt(const Store& store, const std::string& key);
void store_doubt(const Store& store, const std::string& key, const StoredDoubt& doubt);

}  // namespace rankfit
