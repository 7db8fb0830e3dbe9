#include <fmt/format.h>

#include "tests/support/testbed.hpp"

namespace rankfit::test {
namespace {

using StoreOnCluster = Testbed;

TEST_F(StoreOnCluster, LammpsIsMappedOnlyFromTheProfileOfItsOwnBox) {
  SKIP_UNLESS(has_program("srun") && has_program("lmp"), "needs Slurm and LAMMPS");
  bring_up("4 --node 'package:1 core:4 pu:1'");
  if (IsSkipped() || HasFatalFailure()) return;
  ASSERT_THAT(cluster("slurm"), Succeeds());
  write("script", "sed '/^variable *x/s/13/10/; /^variable *y/s/13/10/; s/index 52/index 26/' " +
                      source_path("bench/in.bar") + R"( >good
      job() { rankfit run -- srun lmp -in in -log none "$@" >/dev/null; }
      sed s/^pair_style/pair_stile/ good >in; job
      cp good in; job; job
      job -var x 26 -var z 10
      sed '/^variable *x/s/10/26/; /^variable *z/s/26/10/' good >in; job
      rankfit history --json)");
  const Result result = on_node0("salloc -Q -N 4 --ntasks-per-node=4 --exclusive bash script");
  const nlohmann::json runs = nlohmann::json::parse(result.out).at("runs");
  std::vector<std::string> actions;
  for (const nlohmann::json& entry : runs) actions.push_back(entry.at("action"));
  EXPECT_THAT(actions, ElementsAre("recorded", "recorded", "mapped", "recorded", "recorded")) << result;
  EXPECT_THAT(result.err, AllOf(HasSubstr("not kept as a profile: the job failed"),
                                HasSubstr("'in' has changed at line 3")));
  EXPECT_THAT(result.err, HasSubstr("off-node bytes 16.3 MB instead of 20.9 MB"))
      << "whole slabs, as by the cost";
}

TEST_F(StoreOnCluster, RanksThatKeepFilesOnTheirHostsOwnDiskStayThere) {
  bring_up("2 --node 'package:1 core:2 pu:1'");
  if (IsSkipped() || HasFatalFailure()) return;
  ASSERT_THAT(cluster("shape 100mbit"), Succeeds());
  int stores = 0;
  const auto second_run = [&](const std::string& file, const std::string& use,
                              const std::string& prefix = "") {
    const std::string launch =
        fmt::format("mpirun --hostfile hosts -x OWN_FILE=/run/tmp/{} -x OWN_USE={} -n 4 {}", file, use,
                    system_open_mpi()->program("pattern"));
    const Result result = on_node0(
        prefix.empty() ? fmt::format("rankfit run s{0}/ -- {1} && rankfit run s{0}/ -- {1}", ++stores, launch)
                       : fmt::format("rankfit profile -o p -- {0} && rankfit {1} -- {0}", launch, prefix));
    return result.err;
  };
  EXPECT_THAT(second_run("part.%d", "w"),
              HasSubstr("as typed: rank 1 leaves /run/tmp/part.1 on its host's own disk"));
  EXPECT_THAT(second_run("part.%d", "r"), HasSubstr("as typed: rank 1 reads /run/tmp/part.1"));
  EXPECT_THAT(second_run("part.%d", "r", "run p"), HasSubstr("as typed: rank 1 reads /run/tmp/part.1"));
  EXPECT_THAT(second_run("part.%d", "r", "trial p"), HasSubstr("no run was timed"));
  EXPECT_THAT(second_run("scratch.%d", "t"), HasSubstr("mapped 4 ranks"));
  EXPECT_THAT(second_run("draft.%d", "m"), HasSubstr("as typed: rank 1 leaves /run/tmp/draft.1"));
  for (const char* host : {"node0", "node1"})
    ASSERT_THAT(cluster(fmt::format("on {} mkdir /run/tmp/.cache", host)), Succeeds());
  EXPECT_THAT(second_run(".cache/part.%d", "w"), HasSubstr("as typed: rank 1 leaves /run/tmp/.cache/part.1"));
  const Result later =
      on_node0("job() { rankfit run later/ -- mpirun --hostfile hosts -x OWN_FILE -x OWN_USE -n 4 " +
               system_open_mpi()->program("pattern") +
               "; }; export OWN_FILE=/run/tmp/later.%d; for OWN_USE in t w w; do export OWN_USE; job; done");
  EXPECT_THAT(later.err, AllOf(HasSubstr("warning: in this mapped run, rank 1 leaves"),
                               HasSubstr("as typed: rank 1 leaves")));
  for (const char* host : {"node0", "node1"})
    ASSERT_THAT(cluster(fmt::format("on {} sh -c 'echo same >/run/tmp/copy; hostname >/run/tmp/own'", host)),
                Succeeds());
  EXPECT_THAT(second_run("copy", "r"), HasSubstr("mapped 4 ranks"));
  EXPECT_THAT(second_run("own", "r"), HasSubstr("as typed: rank 1 reads /run/tmp/own"));
}

TEST_F(StoreOnCluster, AShortJobsRanksAreAskedForTheirSlotsOnlyIfItStandsToGain) {
  bring_up("2 --node 'package:1 core:2 pu:1'");
  if (IsSkipped() || HasFatalFailure()) return;
  ASSERT_THAT(cluster("shape 100mbit"), Succeeds());
  const auto second_run = [&](const std::string& settings) {
    return on_node0(
        fmt::format("for run in 1 2; do rankfit run -- mpirun --hostfile hosts -n 4 sh -c 'echo $LD_PRELOAD; "
                    "exec \"$@\"' - "
                    "{} {} >preloads 2>said; done; cat preloads; cat said >&2",
                    system_open_mpi()->program("pattern"), settings));
  };
  EXPECT_THAT(second_run("partner=1"),
              testing::FieldsAre(0, AllOf(HasSubstr("librankfit"), Not(HasSubstr("renumber"))),
                                 HasSubstr("as typed: no gain")));
  EXPECT_THAT(second_run("partner=2"),
              testing::FieldsAre(0, HasSubstr("renumber"),
                                 AllOf(HasSubstr("mapped 4 ranks"), Not(HasSubstr("earlier search")))));
}

TEST_F(StoreOnCluster, TheSitesPrologKeepsEachLaunchOfAScript) {
  SKIP_UNLESS(has_program("srun"), "needs Slurm");
  bring_up("2 --node 'package:1 core:2 pu:1'");
  if (IsSkipped() || HasFatalFailure()) return;
  ASSERT_THAT(cluster("slurm"), Succeeds());
  ASSERT_THAT(run(fmt::format("mkdir site; sed -n '/^#!.bin.sh/,/RANKFIT_OUTPUT/p' {} | sed "
                              "\"s,/site/rankfit,$PWD/site,; s,/opt/rankfit,{},\" >prolog; chmod +x prolog",
                              source_path("docs/site.md"), build_path(""))),
              Succeeds());
  // Slurm runs a task prolog for the batch script too.
  write("script", fmt::format(R"sh(export SLURM_JOB_USER=$(id -un); eval "$(./prolog)"
      for launch in 'mpirun -n 2' 'mpirun -n 2' 'mpirun -n 4' 'srun -n 4' 'srun -n 4'; do $launch {} || exit; done)sh",
                              system_open_mpi()->program("pattern")));
  ASSERT_THAT(on_node0("salloc -Q -N 2 --ntasks-per-node=2 bash script"), Succeeds());
  EXPECT_EQ(output_of("ls site/* | grep -c 'profile$'"), "5\n") << output_of("ls -R site");
}

class StoreWithApplications : public MpiSandbox {
 protected:
  void SetUp() override { SKIP_UNLESS(system_open_mpi(), "needs Debian's Open MPI"); }
};

TEST_F(StoreWithApplications, OpenFoamIsNoticedAfterANewDecomposition) {
  const std::string example =
      "/usr/share/doc/openfoam-examples/examples/incompressible/icoFoam/cavity/cavity";
  SKIP_UNLESS(has_program("icoFoam") && std::filesystem::exists(example),
              "needs Debian's openfoam and its examples");
  write("../script", fmt::format(R"(set -e; export WM_PROJECT_DIR=/usr/share/openfoam; cp -r {0}/. .
      decompose() {{
        echo "FoamFile {{version 2.0; format ascii; class dictionary; object decomposeParDict;}}
              numberOfSubdomains 4; method simple; coeffs {{n ($1);}}" >system/decomposeParDict
        decomposePar -force
      }}
      job() {{ rankfit run -- {1} icoFoam -parallel; }}
      rankfit run -- {2} blockMesh
      decompose '2 2 1'; job; job; decompose '2 2 1'; job
      decompose '4 1 1'; job
      cksum processor*/0.5/[pU] >typed; rm -r processor*/0.[1-5]
      rankfit run --grid 4 --heuristic random --force --no-watch -- {1} icoFoam -parallel 2>renumbered
      cksum processor*/0.5/[pU] | cmp - typed)",
                                 example, system_open_mpi()->launcher(4), system_open_mpi()->launcher(1)));
  const Result result = run("bash ../script >/dev/null");
  ASSERT_THAT(result, Succeeds());
  EXPECT_THAT(words(result.err, "\n"),
              ElementsAre(HasSubstr("this job is new"), HasSubstr("wrote "), HasSubstr("as typed: no gain"),
                          HasSubstr("as typed: no gain"), HasSubstr("this job differs"),
                          HasSubstr("icoFoam-4.2.profile")));
  EXPECT_THAT(read("renumbered"), HasSubstr("by renumbering inside MPI"));
}

TEST_F(StoreWithApplications, ASolverWithTheStubsOfMumpsRunsAsAlone) {
  write("solver.c",
        "#include <stdio.h>\nint MPI_Init(int*, char***);\nint main(void) { printf(\"%d\\n\", MPI_Init(0, "
        "0)); }\n");
  SKIP_UNLESS(run("cc solver.c -o solver -lmpiseq_seq").status == 0, "needs Debian's libmumps-seq-dev");
  EXPECT_THAT(run("rankfit run -- " + system_open_mpi()->launcher(1) + " ./solver"),
              testing::FieldsAre(0, "0\n", ""));
}

}  // namespace
}  // namespace rankfit::test
