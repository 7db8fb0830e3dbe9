#include <fmt/format.h>

#include "core/parameter.hpp"
#include "core/process/capture.hpp"
#include "profiler/format/records/decoder.hpp"
#include "tests/support/stored_jobs.hpp"

namespace rankfit::test {
namespace {

using StoreFolder = StoredJobs;

TEST_F(StoreFolder, ItNeedsNoNameAndIsPrivate) {
  EXPECT_THAT(script("unset RANKFIT_STORE; export HOME=$PWD; umask 0; job ./app && job ./app "
                     "&& rankfit history")
                  .out,
              HasSubstr("mapped"));
  EXPECT_EQ(output_of("find .local/state/rankfit -perm /077"), "");
  EXPECT_THAT(run("ls .local/state/rankfit").out, HasSubstr("app-4.profile"));
}

TEST_F(StoreFolder, TasksThatStartTogetherAreEachKept) {
  EXPECT_THAT(script("for bytes in 2 4 8 16 32 64; do job ./app bytes=${bytes}0000 & done; wait"),
              Succeeds());
  EXPECT_EQ(run("ls $RANKFIT_STORE | grep -c profile").out, "6\n");
  EXPECT_EQ(script("for bytes in 2 4 8 16 32 64; do FLAGS='--dry-run --force' job ./app bytes=${bytes}0000; "
                   "done 2>&1 | "
                   "grep -o 'from [^ ]*profile' | sort -u | wc -l")
                .out,
            "6\n");
}

TEST_F(StoreFolder, ABadOptionIsNamedOnTheFirstRunAndAsksNoHost) {
  EXPECT_THAT(script("FLAGS='--strict --hostfile gone' job ./app"), IsRefusedWith("gone: cannot open it"));
  EXPECT_THAT(script("SLURM_JOB_ID=1 rankfit run --strict --effort most -- srun ./app"),
              IsRefusedWith("unknown effort 'most'"));
  const Result result = script("FLAGS='--effort most' job ./app");
  EXPECT_THAT(result, Succeeds());
  EXPECT_THAT(result.err, HasSubstr("running the command as typed: --effort: unknown effort 'most'"));
}

TEST_F(StoreFolder, OneThatCannotBeWrittenCostsOneLineAndNotTheJob) {
  write("file", "");
  EXPECT_THAT(run("RANKFIT_STORE=file/store rankfit doctor").out, HasSubstr("file/store cannot be written"));
  const Result result = script("STORE=file/store/ job ./app status=3");
  EXPECT_EQ(result.status, 3);
  EXPECT_THAT(result.err, testing::StartsWith(
                              "rankfit: running the command as typed: file/store: cannot make this folder"));
  EXPECT_THAT(script("STORE=file/store/ FLAGS=--strict job ./app"), IsRefusedWith("cannot make this folder"));
}

TEST_F(StoreFolder, ItStaysWithinItsSizeButNeverRemovesTheUsersProfiles) {
  script(
      "mkdir $RANKFIT_STORE; rankfit profile -o $RANKFIT_STORE/mine -- srun -n 4 ./app steps=30; "
      "for partner in 1 2 3; do RANKFIT_STORE_MB=0 job ./app partner=$partner; done");
  EXPECT_EQ(run("ls $RANKFIT_STORE | grep -vc records").out, "2\n");
  EXPECT_THAT(run("ls $RANKFIT_STORE").out, HasSubstr("mine"));
  EXPECT_THAT(script("job ./app partner=3"), IsMapped());
}

TEST_F(StoreFolder, AProfileFromTheReleasedVersionServesUntilItsInputChanges) {
  write("in", "partner=2\n");
  script(
      "mkdir p; rankfit profile -o p/app-4.profile -- srun -n 4 ./app read=in; echo notes >p/README; cp -a p "
      "q; cp -a p r");
  const std::string profile = read("p/app-4.profile");
  EXPECT_THAT(script("mkdir B; cp -a app B; STORE=p FLAGS=--dry-run job B/app read=in"),
              IsRecordedSince("this job is new"));
  EXPECT_THAT(script("STORE=p job ./app read=in"), IsMapped());
  EXPECT_THAT(script("touch in; STORE=p job ./app read=in"), IsMapped()) << "its inputs are known by now";
  EXPECT_THAT(actions("p"), ElementsAre("recorded", "mapped", "mapped"));
  EXPECT_EQ(history("p").at("jobs").size(), 1);
  EXPECT_EQ(history("p").at("runs").at(0).at("reason"), "the profile app-4.profile is in the folder");
  EXPECT_THAT(script("echo partner=3 >in; STORE=q job ./app read=in"), IsRecordedSince("this job is new"));
  EXPECT_THAT(script("touch r/*; STORE=r job ./app read=in").err, HasSubstr("gets a profile of its own"));
  for (const std::string folder : {"p", "q", "r"}) EXPECT_EQ(read(folder + "/app-4.profile"), profile);
}

TEST_F(StoreFolder, AStoreOfVersion1Opens) {
  run("cp -r " + source_path("tests/formats/v1.store") + " old");
  EXPECT_THAT(actions("old"), ElementsAre("recorded", "mapped", "mapped")) << "the last was left unconcluded";
  EXPECT_NEAR(history("old").at("saved_node_hours"), 2 * (2.2262 - 0.2295) / 3600, 1e-7)
      << "a run on two nodes took 0.2295 s instead of 2.2262 s";
  // The sample's job is a script, which needs no compiler to be the same.
  const Result result =
      script("cp old/job.sh .; echo partner=2 >settings; STORE=old FLAGS=--dry-run job ./job.sh");
  EXPECT_THAT(result.err, HasSubstr("mapped 4 ranks from old/job.sh-4.profile"));
}

TEST_F(StoreFolder, ADamagedEntryOfTheHistoryIsNamedAndLeftOut) {
  run("cp -r " + source_path("tests/formats/v1.store") +
      R"( old; sed -i 's/"recorded"/"Recorded"/' old/records/runs/*)");
  EXPECT_THAT(run("rankfit history old").err, HasSubstr(".json is damaged"));
  EXPECT_THAT(actions("old"), ElementsAre("mapped", "mapped"));
}

TEST_F(StoreFolder, AJobsIdGoesIntoOutputNames) {
  const std::string variables = "export SLURM_JOB_ID=41 SLURM_ARRAY_TASK_ID=7 SLURM_JOB_NAME=a/b; ";
  EXPECT_THAT(script(variables + "rankfit history --json -o %x-%j.%3a%%j.json"), Succeeds());
  EXPECT_THAT(files(), ElementsAre("a_b-41.007%j.json", "app"));
  const std::string runtime = system_open_mpi().value_or(mpis().front()).runtime();
  EXPECT_THAT(script("rankfit profile -o %u.profile -- srun -n 2 ./app; "
                     "srun -n 2 env PBS_JOBID=9 LD_PRELOAD=" +
                     runtime + " RANKFIT_OUTPUT=site-%j ./app"),
              Succeeds());
  EXPECT_THAT(files(), testing::Contains("site-9"));
  EXPECT_THAT(actions("."), ElementsAre("recorded", "recorded"));
}

using Secrets = StoredJobs;

TEST_F(Secrets, OnlyTheNamesOfVariablesAreStoredOrShown) {
  const std::string line =
      " -- env KEY=hush1 srun -n 4 --export=ALL,TOKEN=hush2,OMP_NUM_THREADS=1 env API=hush3 ./app";
  const std::string flags = " --node core:2 --network none";
  const Result result =
      script(fmt::format("rankfit run p/{0}{1}; rankfit run p/ -v{0}{1}; rankfit run p/ --dry-run{0}{1}; "
                         "rankfit profile -o p/own{1}; rankfit history p; "
                         "rankfit report --json p/own{0}; rankfit report p/own{0}; rankfit map p/own{0}; "
                         "rankfit merge p/own p/own; grep -r '' p",
                         flags, line));
  EXPECT_THAT(result.err, HasSubstr("mapped 4 ranks"));
  EXPECT_THAT(result.out + result.err, Not(HasSubstr("hush")));
  EXPECT_THAT(result.out, HasSubstr(R"(--export=ALL,TOKEN="$TOKEN",OMP_NUM_THREADS=1)"));
  EXPECT_THAT(result.err, HasSubstr("export API, KEY, TOKEN before"));
}

TEST_F(Secrets, NorAreThoseInAProfileOfTheReleasedVersionShown) {
  run(R"(sed '1s/"--oversubscribe"/"-x","API_TOKEN=hush"/' )" + source_path("tests/formats/v1.profile") +
      " >old");
  const Result result =
      run("rankfit report --json old --hierarchy 2:3; rankfit map old --hierarchy 2:3; rankfit merge old");
  EXPECT_THAT(result.out + result.err, AllOf(HasSubstr("API_TOKEN"), Not(HasSubstr("hush"))));
}

TEST_F(Secrets, APrintedCommandCanStillBeUsed) {
  const std::string line = R"( -- env KEY='a "b' sh -c 'MORE="c d"; echo "$KEY$MORE"')";
  EXPECT_EQ(script("line=$(rankfit run --dry-run" + line + "); export KEY=x MORE=y; eval \"$line\"").out,
            "xy\n");
  const Result kept = script("line=$(rankfit run --dry-run --keep-files kept" + line +
                             "); echo \"$line\" >&2; eval \"$line\"");
  EXPECT_EQ(kept.out, "a \"bc d\n");
  EXPECT_THAT(kept.err, Not(HasSubstr("c d")));
}

}  // namespace
}  // namespace rankfit::test
