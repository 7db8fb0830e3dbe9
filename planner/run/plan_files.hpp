#pragma once

#include <map>
#include <optional>
#include <string>

namespace rankfit {

/// Texts by their paths. A path that ends in '/' is a folder.
using FileTexts = std::map<std::string, std::string>;

/// The places for the files of one launch. Nothing exists until `write`, and nothing is left afterwards.
class PlanFiles {
 public:
  /// With a folder, all files go into a new one inside it, and stay.
  explicit PlanFiles(const std::optional<std::string>& keep_in = std::nullopt);
  PlanFiles(const PlanFiles&) = delete;
  PlanFiles& operator=(const PlanFiles&) = delete;
  ~PlanFiles() { remove(); }

  /// For the one file that only this host reads. It lives in memory, so even a kill leaves nothing behind.
  std::string local_path() const;

  /// In a private folder within the working folder, which the nodes are most likely to share.
  std::string shared_path(const std::string& name) const { return folder_ + "/" + name; }

  bool are_kept() const { return are_kept_; }

  void write(const FileTexts& texts);
  void remove();

 private:
  std::string folder_;
  bool are_kept_;
  bool has_folder_ = false;
  int memory_file_ = -1;
  int owner_;
};

/// The longest table of bindings that goes on the launch line itself, where no node has to find a file.
inline constexpr std::size_t longest_inline_table = 30'000;

}  // namespace rankfit
