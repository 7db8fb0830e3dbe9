#include <fmt/format.h>

#include <map>

#include "core/text.hpp"
#include "emitters/files/bind_table.hpp"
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
};

TEST_F(Run, StartsTheJobOnceWithItsPlacementAndLeavesNothing) {
  const Result result = in_job(
      rankfit_run("m.mtx -- srun -n 4 sh -c 'echo \"$SLURM_PROCID${SLURM_HOSTFILE:-} $*\"' - '[a,b]' '' --"));
  EXPECT_THAT(result, Succeeds());
  EXPECT_EQ(result.out, "1 [a,b]  --\n2 [a,b]  --\n3 [a,b]  --\n0 [a,b]  --\n");
  EXPECT_THAT(result.err, StartsWith("rankfit: mapped 4 ranks from m.mtx: predicted communication time -"));
  EXPECT_EQ(read("placed"), "a\nb\na\nb\n");
  EXPECT_EQ(words(read("starts"), "\n").size(), 1);
  EXPECT_THAT(files(), ElementsAre("m.mtx", "placed", "starts"));
}

TEST_F(Run, ALargeProfilesTrafficIsKeptInTheStoreAndNeverTrustedBlindly) {
  // 1,024 ranks in 22 MB. Those of one parity send each other most, or else those of one half.
  write("profile.awk", R"(BEGIN {
    print "{\"format\":\"rankfit-profile\",\"version\":1,\"ranks\":1024,\"recorded_ranks\":0,\"complete\":true,\"launch\":[]}"
    print "{\"kind\":\"collective\",\"rank\":1,\"op\":\"alltoall\",\"members\":[[1,300,2]],\"series\":[[0,900000000,100]]}"
    for (r = 0; r < 1024; ++r) {
      printf "{\"kind\":\"rank\",\"rank\":%d,\"complete\":true,\"host\":\"h\",\"cpus\":\"0\",\"wall_ns\":9,\"mpi_ns\":5,", r
      print "\"user_ns\":0,\"system_ns\":0,\"peak_memory_bytes\":1}"
      printf "{\"kind\":\"traffic\",\"rank\":%d,\"channel\":\"send\",\"peers\":[", r
      for (p = 0; p < 1024; ++p) printf "%s[%d,%d,1000]", p ? "," : "", p, int(p / step) % 2 == int(r / step) % 2 ? 900000000 : 100000000
      print "]}"
    }
    print "{\"kind\":\"end\"}" })");
  const auto record = [&](int step) {
    output_of(
        fmt::format("awk -v step={} -f profile.awk | sed '1s/ranks.:0/ranks\":1024/' >big.profile", step));
  };
  const auto said = [&] {
    return in_job(
               "RANKFIT_STORE=store rankfit run big.profile --node core:512 --network none --via renumber "
               "--dry-run "
               "--force --heuristic cyclic --time-limit 100 -- srun -n 1024 true")
        .err;
  };
  const std::string copy = "store/records/traffic/*";
  record(1);
  const std::string first = said();
  EXPECT_THAT(first, HasSubstr("off-node bytes 52.4 TB instead of 282.4 TB"));
  const std::string kept = output_of("stat -c %i " + copy + "; cksum " + copy);
  EXPECT_EQ(said(), first);
  EXPECT_EQ(output_of("stat -c %i " + copy + "; cksum " + copy), kept) << "it is used, and not written again";
  for (const std::string damage : {"truncate -s -9 ", "sed -i 's/a/b/; s/\\x07/\\x06/' "}) {
    output_of(damage + copy);
    EXPECT_EQ(said(), first) << damage;
    EXPECT_THAT(kept, HasSubstr(output_of("cksum " + copy))) << damage;
  }
  record(512);
  EXPECT_THAT(said(), HasSubstr("off-node bytes 262.1 TB instead of 72.7 TB"));
  output_of(
      R"(sed -i '2000a {"kind":"unrecorded","what":"traffic with spawned or connected jobs"}' big.profile)");
  EXPECT_THAT(said(), AllOf(HasSubstr("as typed"), HasSubstr("further processes")))
      << "a gap counts wherever it stands";
}

TEST_F(Run, ReadingThatOutlastsTheTimeLimitIsCutOff) {
  // 20 MB that unpack into 8 GB of comments.
  output_of(R"sh(head -c 80M <(yes "# $(seq -s ' ' 20)") | gzip >piece.gz)sh");
  output_of("(echo '0 2 1000' | gzip; for i in $(seq 100); do cat piece.gz; done) >slow.gz");
  const Result result = in_job(rankfit_run("slow.gz --time-limit 1 -- srun -n 4 true"));
  EXPECT_THAT(result, testing::FieldsAre(0, "", HasSubstr("as typed: the search ran out of time; it had 1")));
  EXPECT_EQ(words(read("starts"), "\n").size(), 1);
}

struct Obstacle {
  std::string name;
  std::string arguments;
  std::string srun_options;
  std::string reason;
};

const std::vector<Obstacle> obstacles{
    {"MissingInput", "gone", "-n 4", "gone: cannot open"},
    {"OtherRankCount", "m.mtx", "-n 2", "m.mtx is for 4 ranks, and the job has 2"},
    {"NoGain", "same.mtx", "-n 4", "no gain"},
    {"OwnBinding", "m.mtx --bind", "-n 4 --cpu-bind=map_cpu:0,1",
     "'--cpu-bind=map_cpu:0,1' is your own choice"},
    {"OwnDistribution", "m.mtx --bind", "-n 4 --distribution=cyclic",
     "'--distribution=cyclic' is your own choice"},
    {"AbbreviatedOption", "m.mtx", "-n 4 --dist=cyclic", "is abbreviated"},
    {"OwnGpuBinding", "m.mtx --bind", "-n 4 --gpu-bind=closest", "'--gpu-bind=closest' is your own choice"},
    {"NodeListFromADevice", "m.mtx", "-n 4 --nodelist=/dev/null", "not a plain file"},
    {"ExactStep", "m.mtx", "-n 4 --exact", "srun decides itself"},
    {"FewerNodes", "m.mtx --bind", "-N 1 -n 4", "does not use all 2 nodes"},
    {"TooManyCpusPerTask", "m.mtx --bind", "-n 4 -c 2", "more ranks (4) than slots of 2 cores"},
    {"MoreThreadsThanCores", "m.mtx --bind", "-n 4 --export=ALL,OMP_NUM_THREADS=2",
     "squeeze them onto one core"},
    {"RenumberingWithOurCores", "m.mtx --bind --via renumber", "-n 4",
     "renumbering cannot give the ranks other"},
    {"UnknownMechanism", "m.mtx --via magic", "-n 4", "unknown mechanism"},
    {"UnknownEffort", "m.mtx --effort most", "-n 4", "unknown effort"},
    {"MissingMachineFile", "m.mtx --machine gone.json", "-n 4", "gone.json: cannot open"},
    {"KilledMapper", "m.mtx --heuristic exec:./hog", "-n 4", "mapping ended with the signal"}};

class RunAsTyped : public Run, public testing::WithParamInterface<Obstacle> {};
INSTANTIATE_TEST_SUITE_P(, RunAsTyped, testing::ValuesIn(obstacles),
                         [](const auto& test) { return test.param.name; });

TEST_P(RunAsTyped, WithOneLineOfReasonUnlessStrict) {
  const Obstacle& obstacle = GetParam();
  write("same.mtx", "%%MatrixMarket matrix coordinate integer general\n4 4 1\n1 2 1000\n");
  write("hog", "#!/bin/sh\nkill -KILL $PPID\n");
  const std::string launch =
      fmt::format("srun {} sh -c 'exit $((SLURM_PROCID ? 0 : 7))'", obstacle.srun_options);
  const Result result = in_job("chmod +x hog; " + rankfit_run(obstacle.arguments + " -- " + launch));
  EXPECT_EQ(result.status, 7) << result;
  EXPECT_THAT(words(result.err, "\n"), ElementsAre(AllOf(StartsWith("rankfit: running the command as typed"),
                                                         HasSubstr(obstacle.reason))));
  EXPECT_EQ(read("starts"),
            fmt::format("srun {} sh -c exit $((SLURM_PROCID ? 0 : 7))\n", obstacle.srun_options));
  EXPECT_THAT(in_job(rankfit_run(obstacle.arguments + " --strict -- " + launch)),
              IsRefusedWith(obstacle.reason));
  EXPECT_EQ(read("starts"), "");
}

TEST_F(Run, AnyCommandAfterTheDashesIsStarted) {
  EXPECT_THAT(in_job(rankfit_run("m.mtx -- A=1 printenv A")),
              testing::FieldsAre(0, "1\n", HasSubstr("no rank has started MPI")));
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

TEST_F(Run, VerifyNeedsTheWordOfMpi) {
  const Result result = in_job(rankfit_run("m.mtx --verify --strict -- srun -n 4 true"));
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.err,
              AllOf(HasSubstr("not verified: 0 of 4"), HasSubstr("no report from the ranks '0-3'")));
}

/// Dry runs on hosts with two packages of two cores. Core 0 has the CPUs 0 and 1, core 1 has 2 and 3, and so
/// on.
class RunLayout : public Run {
 protected:
  /// For each host, the CPUs of each of its ranks.
  using Layout = std::map<std::string, std::vector<std::vector<std::uint32_t>>>;

  struct Plan {
    std::string command;  // up to 'rankfit bind'
    Layout layout;
    std::map<std::string, std::vector<std::uint32_t>> ranks_of_host;
    Settings variables;  // that each rank gets
  };

  Plan plan(const std::string& variables, const std::string& line, const std::string& options = "") const {
    const Result result = in_job(fmt::format(
        "{} rankfit run m.mtx --bind --dry-run --network none --node 'package:2 core:2 pu:2' {} -- {}",
        variables, options, line));
    EXPECT_THAT(result, Succeeds());
    EXPECT_THAT(files(), ElementsAre("m.mtx"));
    const std::size_t bind = result.out.find(" bind ");
    if (bind == std::string::npos) throw std::runtime_error("the job is not mapped: " + result.err);
    const BindTable table =
        read_bind_table(std::string(words(std::string_view(result.out).substr(bind)).at(1)));
    Plan found{result.out.substr(0, bind), {}, {}, table.settings};
    for (const BindTable::HostRanks& host : table.hosts) {
      found.ranks_of_host[host.host] = host.ranks;
      for (const BindTable::Place& place : table.layouts.at(host.layout))
        found.layout[host.host].push_back(place.cpus);
    }
    return found;
  }

  const Layout a_package_each{{"a", {{0, 1, 2, 3}, {4, 5, 6, 7}}}, {"b", {{0, 1, 2, 3}, {4, 5, 6, 7}}}};
};

TEST_F(RunLayout, TheJobsUnevenTaskCountsAreKept) {
  const Plan found = plan("SLURM_NTASKS=4 SLURM_TASKS_PER_NODE=1,3", "srun true", "--force");
  EXPECT_EQ(found.layout, (Layout{{"a", {{0, 1}}}, {"b", {{0, 1}, {2, 3}, {4, 5}}}}));
  EXPECT_THAT(found.ranks_of_host.at("a"), ElementsAre(0));
}

TEST_F(RunLayout, TasksPerNodeAndCpusPerTaskOnTheLineAreKept) {
  const Plan found = plan("", "srun --ntasks-per-node=2 -c 4 true");
  EXPECT_THAT(found.command, HasSubstr(" -c 4 "));
  EXPECT_EQ(found.layout, a_package_each);
  EXPECT_THAT(found.ranks_of_host.at("a"), ElementsAre(0, 2));
}

TEST_F(RunLayout, NoMultithreadGivesARankOneCpuOfEachCore) {
  const Plan found = plan("", "srun -n 4 -c 2 --hint=nomultithread true");
  EXPECT_THAT(found.command, HasSubstr("-c 2 --cpu-bind=none --threads-per-core=1"));
  EXPECT_EQ(found.layout, (Layout{{"a", {{0, 2}, {4, 6}}}, {"b", {{0, 2}, {4, 6}}}}));
}

TEST_F(RunLayout, CoresPerRankOverridesTheLineButTheRanksStillSeeItsCount) {
  const Plan found = plan("", "srun -n 4 -c 1 true", "--cores-per-rank 2");
  EXPECT_THAT(found.command, Not(HasSubstr(" -c ")));
  EXPECT_EQ(found.variables.at("SLURM_CPUS_PER_TASK"), "1");
  EXPECT_EQ(found.layout, a_package_each);
}

/// Without them a step would take whole nodes, and steps could not run side by side.
TEST_F(RunLayout, TheJobsCpusPerTaskStillReachSrun) {
  const Plan found = plan("SLURM_CPUS_PER_TASK=2 SLURM_TRES_PER_TASK=cpu=2", "srun -n 4 true");
  EXPECT_THAT(found.command, StartsWith("SLURM_HOSTFILE="));
  EXPECT_EQ(found.layout, (Layout{{"a", {{0, 1}, {4, 5}}}, {"b", {{0, 1}, {4, 5}}}}));
}

TEST_F(RunLayout, TheJobsGpusPerTaskStillReachSrun) {
  const Plan found = plan("SLURM_CPUS_PER_TASK=2 SLURM_TRES_PER_TASK=cpu=2,gres/gpu=1", "srun -n 4 true",
                          "--cores-per-rank 2");
  EXPECT_THAT(found.command, HasSubstr(" SLURM_TRES_PER_TASK=gres/gpu=1 "));
}

TEST_F(RunLayout, AHalfEmptyNodeKeepsBothPackagesAtWork) {
  EXPECT_EQ(plan("", "srun -n 4 true").layout, (Layout{{"a", {{0, 1}, {4, 5}}}, {"b", {{0, 1}, {4, 5}}}}));
}

TEST_F(RunLayout, AScriptThatMayStartThreadsGetsTheSpareCores) {
  EXPECT_EQ(plan("OMP_NUM_THREADS=", "srun -n 4 true script.py").layout, a_package_each);
}

TEST_F(RunLayout, TwoOpenMpThreadsGetTwoCores) {
  EXPECT_EQ(plan("OMP_NUM_THREADS=2", "srun -n 4 true").layout, a_package_each);
}

TEST_F(RunLayout, ANodeListOnTheLineChoosesAmongTheJobsHosts) {
  const Plan found = plan("SLURM_JOB_NODELIST=a,b,c", "srun -w c,a -n 4 true");
  EXPECT_THAT(found.ranks_of_host, ElementsAre(testing::Pair("a", ElementsAre(0, 2)), testing::Key("c")));
  EXPECT_THAT(found.command, Not(HasSubstr(" -w ")));
}

/// Ranks 0 and 2 share a host, and each has a package with a GPU and an adapter.
class RunDevices : public Run {
 protected:
  std::vector<std::string> devices(const std::string& variables) const {
    const Result result = in_job(variables + " rankfit run m.mtx --gpu --nic --network none --node " +
                                 source_path("tests/data/gpu-node.xml") +
                                 " -- srun -n 4 sh -c 'echo rank $SLURM_PROCID has GPU $CUDA_VISIBLE_DEVICES "
                                 "and $UCX_NET_DEVICES' | grep '^rank [02]' | sort");
    const std::vector<std::string_view> lines = words(result.out, "\n");
    return {lines.begin(), lines.end()};
  }
};

TEST_F(RunDevices, EachRankGetsThoseOfItsPackage) {
  EXPECT_THAT(devices(""), ElementsAre("rank 0 has GPU 1 and mlx5_0:1", "rank 2 has GPU 0 and mlx5_1:1"));
}

TEST_F(RunDevices, NoRankGetsOneThatItsJobLacks) {
  EXPECT_THAT(devices("CUDA_VISIBLE_DEVICES=1,7 UCX_NET_DEVICES=eth0"),
              ElementsAre("rank 0 has GPU 1 and eth0", "rank 2 has GPU 7 and eth0"));
}

TEST_F(Run, CrayAndFluxGetTheirFilesWhereTheNodesSeeThem) {
  const std::string cray = "CRAY_MPICH_VERSION=8 ";
  for (const auto& [start, line, placed] : std::vector<std::array<std::string, 3>>{
           {cray + rankfit_run("m.mtx --bind -- srun -n 4"),
            "srun -n 4 --distribution=block --cpu-bind=none /", "0,2\n"},
           {cray + rankfit_run("m.mtx --bind -- mpiexec -n 4 --ppn 2"),
            "mpiexec -n 4 --ppn 2 --cpu-bind none /", "0,2\n"},
           {"FLUX_URI=x " + rankfit_run("m.mtx -- flux run -N2 -n 4"),
            "flux run -N2 -n 4 --taskmap=hostfile:/", "a\nb\na\nb\n"},
           {"FLUX_URI=x " + rankfit_run("m.mtx --bind -- flux run -N2 -n 4"),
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

TEST_F(Run, BindNeverNarrowsWhatASitesBinderHasGivenARank) {
  const std::string show = " sh -c 'grep Cpus_allowed_list /proc/$$/status'";
  EXPECT_EQ(
      output_of("R=1 rankfit bind rankfit-bind-1+rank=R+bind+inside+cpus=8000/8001+here@0,1+end" + show),
      output_of(show));
}

}  // namespace
}  // namespace rankfit::test
