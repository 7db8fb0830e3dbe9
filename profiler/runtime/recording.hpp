#pragma once

#include <string>

#include "profiler/runtime/records.hpp"

namespace rankfit::runtime {

/// One rank's share of a profile, on its way to the disk. Ranks never talk to each other about it, so a
/// rank that lacks the library, or dies, holds up no other.
class Recording {
 public:
  /// Whether the environment asks for a profile.
  static bool is_wanted();

  /// Tells a user who chose the runtime by hand that it is the wrong one.
  static void report_misfit(const std::string& mpi_library);

  Recording(int rank, int ranks, const std::string& mpi_library);

  /// Writes the rank's part.
  void save(bool complete) noexcept;

  /// Without 'rankfit profile' to do so, rank 0 joins the parts.
  void join_if_responsible() const;

 private:
  std::string part_path() const;
  void warn(const char* cause) const;

  int ranks_;
  std::string output_;  // empty if the caller joins the parts
  std::string folder_;
  std::string world_;
  std::string path_;
  std::string draft_;
  RankFacts facts_;
  int error_ = 0;
};

}  // namespace rankfit::runtime
