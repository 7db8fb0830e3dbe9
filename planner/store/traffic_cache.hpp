#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "planner/store/store.hpp"
#include "profiler/format/profile.hpp"

namespace rankfit {

/// Whether the file takes a noticeable time to read; and whether it is also a profile.
bool is_large_input(const std::string& path);
bool is_large_profile(const std::string& path);

/// Keeps the traffic of a large profile, with its collectives expanded and its pairs in order, in a form that
/// is quick to read. It is only a copy: if it is missing, damaged or cannot be written, the profile is read.
class TrafficCache {
 public:
  /// For the profile as it is now.
  TrafficCache(Store store, const std::string& profile);

  /// Whether the profile is still that.
  bool is_current() const;
  bool has_copy() const { return seconds_unused(path_) >= 0; }
  std::optional<Traffic> load() const;

  /// Does nothing for traffic of few pairs, or with GPUs.
  void save(const Traffic& traffic) const;

 private:
  Store store_;
  std::string profile_;
  std::filesystem::path path_;
};

/// Reads a profile. The traffic of a large one is taken from the store's cache, or else is left there.
Profile read_profile_by(const Store& store, const std::string& path, Selection selection = {});

}  // namespace rankfit
