#pragma once

#include <optional>
#include <string>
#include <vector>

#include "emitters/line/launch_line.hpp"

namespace rankfit {

/// Where the ranks of a running job keep their records.
class PartsFolder {
 public:
  /// A new one beside the profile, since that is a place which the user expects the job's nodes to reach.
  static PartsFolder create(const std::string& output, const Command& launch);

  explicit PartsFolder(std::string path) : path_(std::move(path)) {}

  const std::string& path() const { return path_; }

  /// Readies a folder that exists for a job with this launch line.
  void prepare(const Command& launch) const;

  /// From the folder's name.
  std::string intended_output() const;

  enum class Placing { as_typed, mapped };

  /// Writes the profile of the longest run, removes its records and says what was done. Nothing if no rank
  /// left a record.
  std::optional<std::string> assemble(const std::string& output, Placing placing = Placing::as_typed) const;

  /// Why nothing can be written here now, if that is so.
  std::optional<std::string> write_fault() const;

  /// "NAME: cause" for each counter that the first rank could not count.
  std::vector<std::string> unavailable_counters() const;

  void remove() const;

 private:
  std::string launch_file() const { return path_ + "/launch"; }

  std::string path_;
};

}  // namespace rankfit
