#pragma once

#include <fmt/format.h>

#include <set>

#include "core/text.hpp"
#include "tests/support/mpi.hpp"

namespace rankfit::test {

/// Jobs of tests/programs/hybrid.c, as ./app, on two real cores of this machine. Its CPUs are $A and $B.
class RealCores : public MpiSandbox {
 protected:
  void SetUp() override {
    SKIP_UNLESS(system_open_mpi() && has_program("hwloc-calc"), "needs Debian's Open MPI and hwloc");
    SKIP_UNLESS(std::stoi(output_of("hwloc-calc --number-of core $(hwloc-bind --get)")) >= 2,
                "needs two cores");
    write("../job",
          "cpu() { hwloc-calc --po --intersect pu core:$1.pu:0; }\nA=$(cpu 0) B=$(cpu 1)\n"
          "taskset -pc $A,$B $$ >/dev/null\nmpirun=" +
              system_open_mpi()->tool("mpirun") + "\n");
    run("cp " + system_open_mpi()->program("hybrid") + " app");
  }

  Result script(const std::string& text) const { return run("source ../job; " + text); }

  /// The different CPUs that the threads of a job may use.
  static std::size_t cpus_used(const Result& result) {
    std::set<std::string_view> cpus;
    for (const std::string_view line : words(result.out, "\n")) {
      if (!line.starts_with("thread ")) continue;
      for (const std::string_view cpu : words(words(line).back(), ",")) cpus.insert(cpu);
    }
    return cpus.size();
  }
};

}  // namespace rankfit::test
