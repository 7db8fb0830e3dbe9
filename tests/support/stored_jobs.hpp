#pragma once

#include "core/text.hpp"
#include "tests/support/mpi.hpp"

namespace rankfit::test {

/// Real MPI jobs of tests/programs/pattern.c, as ./app, in a made-up Slurm job of two hosts with two cores
/// each.
class StoredJobs : public MpiSandbox {
 protected:
  StoredJobs() {
    const Mpi mpi = system_open_mpi().value_or(mpis().front());
    const std::string launcher = mpi.launcher(0);
    write("../job",
          "unset STORE FLAGS RANKS PATTERN TYPED_DELAY MAPPED_DELAY\n"
          "export PATH=$PWD/../bin:$PATH SLURM_JOB_NODELIST=a,b MPI_LAUNCHER=" +
              shell_word(launcher.substr(0, launcher.size() - 2)) +
              "\njob() { rankfit run $STORE --node core:2 --network none $FLAGS -- srun -n "
              "${RANKS:-4} \"$@\"; }\n");
    run("mkdir ../bin; ln -s " + source_path("tests/programs/srun_on_one_host") + " ../bin/srun; cp " +
        mpi.program("pattern") + " app");
  }

  /// The script may call `job PROGRAM...`, with $STORE, $FLAGS and $RANKS.
  Result script(const std::string& text) const { return run("source ../job; " + text); }

  nlohmann::json history(const std::string& folders = "") const {
    const Result result = run("rankfit history --json " + folders);
    EXPECT_THAT(result, Succeeds());
    return nlohmann::json::parse(result.out);
  }

  std::vector<std::string> actions(const std::string& folders = "") const {
    std::vector<std::string> found;
    const nlohmann::json runs = history(folders).at("runs");
    for (const nlohmann::json& entry : runs) found.push_back(entry.at("action"));
    return found;
  }
};

MATCHER(IsMapped, "succeeds, and says that it was mapped") {
  return arg.status == 0 && arg.err.starts_with("rankfit: mapped ");
}

MATCHER_P(IsRecordedSince, reason, "succeeds, and is recorded since " + std::string(reason)) {
  const std::string line = arg.err.substr(0, arg.err.find('\n'));
  return arg.status == 0 && line.find(reason) != std::string::npos &&
         line.find("is recorded in") != std::string::npos;
}

}  // namespace rankfit::test
