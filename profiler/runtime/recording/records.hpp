#pragma once

#include <string>

#include "profiler/parts/gaps.hpp"
#include "profiler/runtime/recording/part_file.hpp"
#include "profiler/runtime/system/process.hpp"

namespace rankfit::runtime {

/// What is known of a rank when MPI has started. Text is encoded now, since a dying process cannot do that.
struct RankInfo {
  RankInfo(int own_rank, const std::string& mpi_library);

  int rank;
  std::string place;       // the fields for host and CPUs
  std::string job_record;  // of rank 0 only
  Usage at_start;
};

/// Why a rank writes its records.
enum class SaveReason {
  snapshot,  ///< It goes on, and may count more.
  termination,
  finalize
};

/// Writes all that the rank has counted so far, as described in docs/profile-format.md.
void write_records(PartFile& out, const RankInfo& info, SaveReason reason);

void write_gap(PartFile& out, parts::Gap gap);

}  // namespace rankfit::runtime
