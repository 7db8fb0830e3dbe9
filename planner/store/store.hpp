#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace rankfit {

/// The folder in which 'rankfit run' keeps a user's profiles, and beside them its own records. Any number of
/// jobs on any hosts may use it at once: each file has one writer, and gets its name when it is whole.
class Store {
 public:
  /// The one that the user has without naming it. Throws InputError if the environment names no place for it.
  static Store of_user();

  /// Whether the path names a folder, or ends in '/' like one that is yet to be made.
  static bool is_named_by(const std::string& path);

  explicit Store(const std::filesystem::path& folder);

  /// The records of each user who has used this folder.
  static std::vector<Store> all_in(const std::filesystem::path& folder);

  const std::filesystem::path& folder() const { return folder_; }
  const std::filesystem::path& records() const { return records_; }

  std::filesystem::path jobs() const { return records_ / "jobs"; }
  std::filesystem::path placements() const { return records_ / "placements"; }
  std::filesystem::path runs() const { return records_ / "runs"; }
  std::filesystem::path running() const { return records_ / "running"; }
  std::filesystem::path traffic() const { return records_ / "traffic"; }

  bool is_own() const;

  /// Makes one of those five, for the owner alone. Throws InputError if it cannot.
  void prepare(const std::filesystem::path& part) const;

 private:
  std::filesystem::path folder_;
  std::filesystem::path records_;
};

/// Ids sort by the time of their making.
std::string new_run_id();

/// Sorted, and without hidden ones, which are drafts. None for a folder that cannot be read.
std::vector<std::string> names_in(const std::filesystem::path& folder);

/// Marks a file or folder as just used.
void touch(const std::filesystem::path& path);

/// Keeps the files that were used last, until they are so many or have more than so many bytes.
void forget_oldest(const std::filesystem::path& folder, std::size_t most_files, std::uint64_t most_bytes);

/// For the profiles of a store together.
std::uint64_t most_store_bytes();

/// Since it was marked; negative if it is gone.
double seconds_unused(const std::filesystem::path& path);

}  // namespace rankfit
