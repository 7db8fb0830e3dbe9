#include <fmt/format.h>

#include "core/text.hpp"
#include "tests/support/sandbox.hpp"

namespace rankfit::test {
namespace {

using testing::StartsWith;

/// Launchers that only stand in, in a Slurm job of two hosts. The real ones are in tests/cluster.
class Run : public Sandbox {
 protected:
  Run() {
    // Ranks 0 and 2 talk, and so do 1 and 3.
    write("m.mtx", "%%MatrixMarket matrix coordinate integer general\n4 4 2\n1 3 1000\n4 2 1000\n");
    run("mkdir ../bin; for name in srun flux mpiexec; do ln -s " +
        source_path("tests/programs/stand_in_launcher") + " ../bin/$name; done");
  }

  Result in_job(const std::string& command) const {
    return run("export PATH=$PWD/../bin:$PATH SLURM_JOB_NODELIST=a,b; rm -f starts placed; " + command);
  }

  static std::string rankfit_run(const std::string& rest) {
    return "rankfit run --node core:2 --network none " + rest;
  }

  std::string dry(const std::string& variables, const std::string& node, const std::string& line) const {
    const Result result = in_job(
        fmt::format("{} rankfit run m.mtx --dry-run --network none --node {} -- {}", variables, node, line));
    EXPECT_THAT(result, Succeeds());
    return result.out + result.err;
  }
};

TEST_F(Run, StartsTheJobOnceWithItsPlacementAndLeavesNothing) {
  const Result result = in_job(
      rankfit_run("m.mtx -- srun -n 4 sh -c 'echo \"$SLURM_PROCID${SLURM_HOSTFILE:-} $*\"' - '[a,b]' '' --"));
  EXPECT_THAT(result, Succeeds());
  EXPECT_EQ(result.out, "1 [a,b]  --\n2 [a,b]  --\n3 [a,b]  --\n0 [a,b]  --\n");
  EXPECT_THAT(result.err, StartsWith("rankfit: mapped 4 ranks from m.mtx: cost -99.0%"));
  EXPECT_EQ(read("placed"), "a\nb\na\nb\n");
  EXPECT_EQ(words(read("starts"), "\n").size(), 1);
  EXPECT_THAT(files(), ElementsAre("m.mtx", "placed", "starts"));
}

TEST_F(Run, WhateverIsAmissTheCommandRunsAsTypedWithOneLineOfReason) {
  write("same.mtx", "%%MatrixMarket matrix coordinate integer general\n4 4 1\n1 2 1000\n");
  write("hog", "#!/bin/sh\nkill -KILL $PPID\n");
  const std::vector<std::array<std::string, 3>> cases{
      {"gone", "-n 4", "gone: cannot open"},
      {"m.mtx", "-n 2", "m.mtx is for 4 ranks, and the job has 2"},
      {"same.mtx", "-n 4", "no gain"},
      {"m.mtx", "-n 4 --cpu-bind=map_cpu:0,1", "'--cpu-bind=map_cpu:0,1' is your own choice"},
      {"m.mtx", "-n 4 --distribution=cyclic", "your own choice"},
      {"m.mtx", "-n 4 --dist=cyclic", "is abbreviated"},
      {"m.mtx", "-n 4 --gpu-bind=closest", "your own choice"},
      {"m.mtx", "-n 4 --nodelist=/dev/null", "not a plain file"},
      {"m.mtx", "-n 4 --exact", "srun decides itself"},
      {"m.mtx", "-N 1 -n 4", "does not use all 2 nodes"},
      {"m.mtx", "-n 4 -c 2", "more ranks (4) than slots of 2 cores"},
      {"m.mtx", "-n 4 --export=ALL,OMP_NUM_THREADS=2", "squeeze them onto one core"},
      {"m.mtx --effort most", "-n 4", "unknown effort"},
      {"m.mtx --machine gone.json", "-n 4", "gone.json: cannot open"},
      {"m.mtx --heuristic exec:./hog", "-n 4", "mapping ended with the signal"}};
  for (const auto& [input, options, reason] : cases) {
    const std::string launch = fmt::format("srun {} sh -c 'exit $((SLURM_PROCID ? 0 : 7))'", options);
    const Result result = in_job("chmod +x hog; " + rankfit_run(fmt::format("{} -- {}", input, launch)));
    EXPECT_EQ(result.status, 7) << result;
    EXPECT_THAT(words(result.err, "\n"),
                ElementsAre(AllOf(StartsWith("rankfit: running the command as typed: "), HasSubstr(reason))));
    EXPECT_EQ(read("starts"), fmt::format("srun {} sh -c exit $((SLURM_PROCID ? 0 : 7))\n", options));
    EXPECT_THAT(in_job(rankfit_run(fmt::format("{} --strict -- {}", input, launch))), IsRefusedWith(reason));
    EXPECT_EQ(read("starts"), "");
  }
  EXPECT_THAT(in_job(rankfit_run("m.mtx -- A=1 printenv A")),
              testing::FieldsAre(0, "1\n", HasSubstr("not a launcher")));
  EXPECT_EQ(in_job(rankfit_run("m.mtx -- no-such-launcher")).status, 127);
  EXPECT_THAT(in_job(rankfit_run("--grid 4 srun echo alone")), IsRefusedWith("after '--'"));
  EXPECT_THAT(in_job(rankfit_run("gone --gpu -- srun true")).err, HasSubstr("as typed (without --gpu): "));
}

TEST_F(Run, AnInputThatNeverEndsOnlyDelaysTheJob) {
  EXPECT_THAT(in_job("mkfifo stuck; " + rankfit_run("stuck --time-limit 0.01 -- srun echo ran")),
              testing::FieldsAre(0, "ran\n", HasSubstr("took more than 6 s")));
}

TEST_F(Run, InputSignalsAndTheStatusPassThrough) {
  const std::string start =
      rankfit_run("m.mtx --verify -- srun -n 4 sh -c '[ $SLURM_PROCID = 0 ] || exit 0; ");
  EXPECT_THAT(in_job("echo text | " + start + "cat; exit 9'"), testing::FieldsAre(9, "text\n", testing::_));
  EXPECT_EQ(in_job(start + "kill -KILL $$'").status, 137);
  EXPECT_EQ(in_job(start + "trap \"exit 5\" USR1; touch up; while sleep 0.05; do :; done' & until [ -e up ]; "
                           "do sleep 0.05; done; kill -USR1 $!; wait $!")
                .status,
            5);
  EXPECT_THAT(files(), ElementsAre("m.mtx", "placed", "starts", "up"));
  EXPECT_THAT(
      in_job(rankfit_run(
          "m.mtx -- srun -n 4 sh -c '[ $SLURM_PROCID != 0 ] || { echo $$ >id; exec sleep 60; }' & until [ -s "
          "id ]; do sleep 0.05; done; kill -KILL $!; "
          "timeout 20 sh -c 'while grep -qs \"^State:.[^Z]\" /proc/$(cat id)/status; do sleep 0.05; done'")),
      Succeeds())
      << "a kill reaches the launcher";
}

TEST_F(Run, VerifyNamesARankThatIsElsewhere) {
  const Result result = in_job(rankfit_run("m.mtx --verify --strict -- srun -n 4 true"));
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.err, AllOf(HasSubstr("not verified: 0 of 4"), HasSubstr(", not on b with ")));
}

TEST_F(Run, CountsOnTheLineAndInTheJobAreKept) {
  const std::string node = "'package:2 core:2 pu:2'";
  EXPECT_THAT(dry("SLURM_NTASKS=4 SLURM_TASKS_PER_NODE=1,3", node + " --force", "srun true"),
              HasSubstr("+cpus=0-1+a@0+cpus=0-1/2-3/4-5+b@"));
  EXPECT_THAT(dry("", node, "srun --ntasks-per-node=2 -c 4 true"),
              AllOf(HasSubstr(" -c 4 "), HasSubstr("cpus=0-3/4-7+a@0,2+b@")));
  EXPECT_THAT(dry("", node, "srun -n 4 -c 2 --hint=nomultithread true"),
              AllOf(HasSubstr("-c 2 --cpu-bind=none --threads-per-core=1"), HasSubstr("cpus=0,2/4,6+")));
  EXPECT_THAT(dry("", node + " --cores-per-rank 2", "srun -n 4 -c 1 true"),
              AllOf(Not(HasSubstr(" -c ")), HasSubstr("SLURM_CPUS_PER_TASK=1"), HasSubstr("cpus=0-3/4-7+")));
  EXPECT_THAT(
      dry("SLURM_CPUS_PER_TASK=2 SLURM_TRES_PER_TASK=cpu=2", node, "srun -n 4 true"),
      AllOf(HasSubstr("-u SLURM_CPUS_PER_TASK -u SLURM_TRES_PER_TASK"), HasSubstr("=SLURM_CPUS_PER_TASK=2")));
  EXPECT_THAT(dry("SLURM_CPUS_PER_TASK=2 SLURM_TRES_PER_TASK=cpu=2,gres/gpu=1", node, "srun -n 4 true"),
              HasSubstr("SLURM_TRES_PER_TASK=gres/gpu=1 "));
  EXPECT_THAT(dry("", node, "srun -n 4 true"), HasSubstr("cpus=0-1/4-5+"))
      << "a half-empty node keeps both packages at work";
  EXPECT_THAT(dry("OMP_NUM_THREADS=", node, "srun -n 4 true script.py"), HasSubstr("cpus=0-3/4-7+"));
  EXPECT_THAT(dry("OMP_NUM_THREADS=2", node, "srun -n 4 true"), HasSubstr("cpus=0-3/4-7+"));
  EXPECT_THAT(dry("SLURM_JOB_NODELIST=a,b,c", node, "srun -w c,a -n 4 true"),
              AllOf(HasSubstr("+a@0,2+c@"), Not(HasSubstr(" -w "))));
  EXPECT_THAT(files(), ElementsAre("m.mtx"));
}

TEST_F(Run, EachRankGetsItsDevicesButNoneThatItsJobLacks) {
  const std::string start =
      " rankfit run m.mtx --gpu --nic --network none --node " + source_path("tests/data/gpu-node.xml") +
      " -- srun -n 4 sh -c 'echo $SLURM_PROCID $CUDA_VISIBLE_DEVICES $UCX_NET_DEVICES' | grep '^[02]'";
  EXPECT_EQ(in_job(start).out, "2 0 mlx5_1:1\n0 1 mlx5_0:1\n");
  EXPECT_EQ(in_job("CUDA_VISIBLE_DEVICES=1,7 UCX_NET_DEVICES=eth0" + start).out, "2 7 eth0\n0 1 eth0\n");
}

TEST_F(Run, CrayAndFluxGetTheirFilesWhereTheNodesSeeThem) {
  const std::string cray = "CRAY_MPICH_VERSION=8 ";
  for (const auto& [start, line, placed] : std::vector<std::array<std::string, 3>>{
           {cray + rankfit_run("m.mtx -- srun -n 4"), "srun -n 4 --distribution=block --cpu-bind=none /",
            "0,2\n"},
           {cray + rankfit_run("m.mtx -- mpiexec -n 4 --ppn 2"), "mpiexec -n 4 --ppn 2 --cpu-bind none /",
            "0,2\n"},
           {"FLUX_URI=x " + rankfit_run("m.mtx -- flux run -N2 -n 4"),
            "flux run -N 2 --exclusive --requires=host:a,b --taskmap=hostfile:/", "a\nb\na\nb\n"}}) {
    const Result result = in_job(start + " ls -A");
    EXPECT_THAT(result.out, HasSubstr(".rankfit-")) << result;
    EXPECT_THAT(read("starts"), StartsWith(line));
    EXPECT_THAT(read("placed"), StartsWith(placed));
    EXPECT_THAT(files(), ElementsAre("m.mtx", "placed", "starts"));
  }
}

TEST_F(Run, ADryRunWithKeptFilesCanBeStartedByHand) {
  const Result result = in_job(
      "eval \"$(" + rankfit_run("m.mtx --dry-run --keep-files 'my files' -- srun -n 4 echo 'a $b'") + ")\"");
  EXPECT_EQ(result.out, "a $b\na $b\na $b\na $b\n");
  EXPECT_EQ(read("placed"), "a\nb\na\nb\n");
}

TEST_F(Run, BindFollowsAStoredTableAndNeverStopsTheProgram) {
  const std::string bind =
      " rankfit bind " + source_path("tests/formats/v1.bind") + " printenv KIND CUDA_VISIBLE_DEVICES";
  EXPECT_EQ(run("SLURM_PROCID=2" + bind).out, "sample\n1\n");
  EXPECT_THAT(run("SLURM_PROCID=9 KIND=mine CUDA_VISIBLE_DEVICES=0" + bind),
              testing::FieldsAre(0, "mine\n0\n", HasSubstr("has no rank 9")));
  EXPECT_THAT(run("rankfit bind gone echo --ran"),
              testing::FieldsAre(0, "--ran\n", HasSubstr("warning: gone: cannot open")));
  const std::string own = run("taskset -cp $$ | sed 's/.*: //; s/[-,].*//' | tr -d '\\n'").out;
  const std::string where = "+here@0+end sh -c 'taskset -cp $$'";
  EXPECT_THAT(run("R=0 rankfit bind rankfit-bind-1+rank=R+bind+cpus=" + own + where).out,
              testing::EndsWith(": " + own + "\n"));
  EXPECT_THAT(
      run("R=0 taskset -c " + own + " rankfit bind rankfit-bind-1+rank=R+bind+inside+cpus=8000" + where),
      testing::FieldsAre(0, testing::EndsWith(": " + own + "\n"),
                         HasSubstr("does not own the planned CPUs")));
}

}  // namespace
}  // namespace rankfit::test
