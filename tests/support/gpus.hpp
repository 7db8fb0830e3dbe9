#pragma once

#include "core/process/environment.hpp"
#include "tests/support/faults.hpp"

namespace rankfit::test {

/// scripts/test-gpu says how many real GPUs there are. Without it, the programs run on the stand-ins.
inline int real_gpus() { return std::atoi(std::string(environment("RANKFIT_TEST_GPUS")).c_str()); }

/// The linker's words for a stand-in, such as "nccl".
inline std::string with_stand_in(const std::string& library) {
  const std::string folder = build_path("tests/stand-ins");
  return fmt::format("-L{0} -Wl,-rpath,{0} -l{1}", folder, library);
}

/// The command that builds ./app from tests/programs/gpu/nccl_job.c.
inline std::string nccl_job_build(const std::string& compiler) {
  return fmt::format("{} -O2 -pthread {} -o app {}", compiler, source_path("tests/programs/gpu/nccl_job.c"),
                     real_gpus() > 0 ? "-DREAL_GPUS -I$CUDA_HOME/include -L$CUDA_HOME/lib64 -lnccl -lcudart"
                                     : with_stand_in("nccl"));
}

}  // namespace rankfit::test

#define STAND_IN_ONLY() \
  if (::rankfit::test::real_gpus() > 0) GTEST_SKIP() << "needs the stand-in"
