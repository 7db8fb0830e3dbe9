#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>

#include "planner/store/store.hpp"

// Small facts about a job that outlast its run. They lie among the placements, and give way as those do.
namespace rankfit {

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
