#include <fmt/format.h>

#include "tests/support/stored_jobs.hpp"

namespace rankfit::test {
namespace {

using KnownJob = StoredJobs;

TEST_F(KnownJob, AnotherArgumentIsAnotherJobAndBothAreKept) {
  EXPECT_THAT(script("job ./app partner=2"), IsRecordedSince("this job is new"));
  EXPECT_THAT(script("job ./app partner=2"), IsMapped());
  EXPECT_THAT(script("job ./app partner=3"), IsRecordedSince("is 'partner=3', not 'partner=2'"));
  EXPECT_THAT(script("job ./app partner=3").err, HasSubstr("/app-4.2.profile: predicted"));
  EXPECT_THAT(script("job ./app partner=2").err, HasSubstr("/app-4.profile: predicted"));
  EXPECT_THAT(script("job ./app partner=2 steps=20"), IsRecordedSince("it has 2 arguments, not 1"));
  EXPECT_THAT(script("RANKS=2 job ./app partner=2"), IsRecordedSince("it has 2 ranks, not 4"));
  EXPECT_THAT(files(), ElementsAre("app"));
}

TEST_F(KnownJob, AnInputOnTheLineCountsByItsContentsAndAnOutputNotAtAll) {
  write("in", "# a box\npartner=2\n");
  write("out", "from an earlier job");
  EXPECT_THAT(script("job ./app read=in write=out"), IsRecordedSince("this job is new"));
  EXPECT_THAT(script("cp in copy; job ./app read=copy write=out"), IsMapped());
  write("in", "# a box\npartner=3\n");
  EXPECT_THAT(script("job ./app read=in write=out"), IsRecordedSince("'in' has changed at line 2"));
}

TEST_F(KnownJob, AFileThatTheRunOpenedCountsAlsoInACopyOfItsFolder) {
  write("settings", "partner=2\n");
  EXPECT_THAT(script("job ./app"), IsRecordedSince("this job is new"));
  EXPECT_THAT(script("mkdir ../copy; cp app settings ../copy; cd ../copy; job ./app"), IsMapped());
  EXPECT_THAT(script("cd ../copy; echo partner=3 >settings; job ./app"),
              IsRecordedSince("'settings' has changed at line 1"));
  EXPECT_THAT(script("job ./app"), IsMapped());
}

TEST_F(KnownJob, TheStandardInputCountsAsAFileOrInAPipeAndStillArrives) {
  write("in", "partner=2\n");
  EXPECT_THAT(script("job ./app read=- <in"), IsRecordedSince("this job is new"));
  EXPECT_THAT(script("job ./app read=- <<<partner=2"), IsMapped());
  EXPECT_THAT(script("echo partner=3 | job ./app read=-"), IsRecordedSince("the standard input has changed"));
  EXPECT_EQ((pairs("p2p", "$RANKFIT_STORE/app-4.2.profile")[{0, 3}].second), 20);
}

TEST_F(KnownJob, APipeIsAwaitedIfItsWriterIsAtWorkAndNotIfItIsIdle) {
  EXPECT_THAT(script("job ./app read=-"), IsRecordedSince("this job is new"));
  EXPECT_THAT(script("(sleep 0.4; echo partner=3) | job ./app read=-"),
              IsRecordedSince("the standard input has changed"));
  EXPECT_THAT(script("(sleep 0.2; echo partner=3) | job ./app read=-"), IsMapped());
  EXPECT_THAT(script("job ./app 2>/dev/null; mkfifo idle; job ./app <>idle"), IsMapped());
}

TEST_F(KnownJob, AnArraysIndexCountsIfAWrapperReadsIt) {
  write("wrap", "#!/bin/sh\nexec ./app partner=$SLURM_ARRAY_TASK_ID\n");
  script(
      "chmod +x wrap; for task in 2 3 2; do SLURM_ARRAY_TASK_ID=$task job ./wrap; done; "
      "for task in 2 3; do SLURM_ARRAY_TASK_ID=$task job ./app; done");
  EXPECT_THAT(actions(), ElementsAre("recorded", "recorded", "mapped", "recorded", "mapped"));
}

TEST_F(KnownJob, AnEditDuringTheRecordedRunIsNotTakenForItsInput) {
  write("settings", "partner=2 write=started\n");
  EXPECT_THAT(script("job ./app pause=30 & until [ -e started ]; do sleep 0.01; done; echo partner=3 "
                     ">settings; wait $!"),
              IsRecordedSince("this job is new"));
  EXPECT_THAT(script("job ./app pause=30"), IsRecordedSince("'settings' has changed"));
}

TEST_F(KnownJob, AProgramIsKnownByItselfAndNotByItsName) {
  run("mkdir A B; cp app A/a.out; cp app B/a.out; echo >>B/a.out; cp app renamed");
  EXPECT_THAT(script("job A/a.out"), IsRecordedSince("this job is new"));
  EXPECT_THAT(script("job B/a.out"), IsRecordedSince("the program 'B/a.out' is not the recorded one"));
  EXPECT_THAT(script("rm -r A; job ./renamed"), IsMapped());
}

TEST_F(KnownJob, AnInterpreterIsKnownByItsScriptAndAWrapperByWhatItStarts) {
  for (const char* interpreter : {"python -W ignore", "julia -t 4"}) {
    // Its options take values, which a reader of names would take for the script.
    write(std::string(words(interpreter).front()), "#!/bin/sh\nexec ./app read=$3\n");
    run("chmod +x *; echo partner=2 >a.py; echo partner=3 >b.py");
    EXPECT_THAT(script(fmt::format("job ./{} a.py", interpreter)).err, HasSubstr("is recorded in"));
    EXPECT_THAT(script(fmt::format("job ./{} b.py", interpreter)), IsRecordedSince("'b.py' has changed"));
    EXPECT_THAT(script(fmt::format("job ./{} a.py", interpreter)), IsMapped());
  }
  EXPECT_THAT(script("echo >>app; job ./julia -t 4 a.py"), IsRecordedSince("the program 'app' is not"));
}

TEST_F(KnownJob, APythonModuleCountsThoughOnlyItsCompiledCopyIsOpened) {
  SKIP_UNLESS(system_open_mpi() && run("/usr/bin/python3 -c 'import mpi4py'").status == 0,
              "needs Debian's mpi4py");
  write("main.py",
        "from mpi4py import MPI\nimport box\nworld = MPI.COMM_WORLD\n"
        "for step in range(20): world.Sendrecv_replace(bytearray(65536), world.rank ^ box.partner)\n");
  write("box.py", "partner = 2\n");
  run("/usr/bin/python3 -m compileall box.py");
  EXPECT_THAT(script("job /usr/bin/python3 -W ignore main.py").err,
              HasSubstr("/main.py-4.profile (4 ranks)"));
  EXPECT_THAT(script("FLAGS=--force job /usr/bin/python3 -W ignore main.py"), IsMapped());
  EXPECT_THAT(script("echo 'partner = 1 + 2' >box.py; job /usr/bin/python3 -W ignore main.py"),
              IsRecordedSince("'box.py' has changed"));
}

TEST_F(KnownJob, FortransOutputsAreNoInputsThoughItOpensThemForReading) {
  SKIP_UNLESS(system_open_mpi() && has_program("gfortran"), "needs gfortran and Debian's Open MPI");
  ASSERT_THAT(run(system_open_mpi()->tool("mpif90") + " " + source_path("tests/programs/opens_files.F90") +
                  " -o vasp; echo 1 >INCAR; echo old | tee OUTCAR >OSZICAR"),
              Succeeds());
  EXPECT_THAT(script("RANKS=1 job ./vasp").err, HasSubstr("wrote "));
  EXPECT_THAT(script("date | tee OUTCAR >OSZICAR; RANKS=1 job ./vasp").err,
              HasSubstr("as typed: one rank has no other"))
      << "it is known, and so gets as far as the planning";
  EXPECT_THAT(script("echo 2 >INCAR; RANKS=1 job ./vasp"), IsRecordedSince("'INCAR' has changed"));
}

TEST_F(KnownJob, ALargeInputIsNotReadThroughButStillCounts) {
  // Reading a terabyte would outlast the test.
  ASSERT_THAT(run("yes '' | head -5000 >mesh; truncate -s 1T mesh"), Succeeds());
  EXPECT_THAT(script("job ./app mesh"), IsRecordedSince("this job is new"));
  EXPECT_THAT(script("job ./app mesh"), IsMapped());
  EXPECT_THAT(script("echo x | dd of=mesh bs=1 seek=1G conv=notrunc status=none; job ./app mesh"),
              IsRecordedSince("'mesh' has changed"));
}

using Campaign = StoredJobs;

TEST_F(Campaign, SeedsOnTheLineStopCountingAndNothingElseDoes) {
  script("for seed in 1 2 3 4 5; do job ./app seed=$seed partner=2; done");
  EXPECT_THAT(actions(), ElementsAre("recorded", "recorded", "recorded", "mapped", "mapped"));
  EXPECT_EQ(history().at("jobs").size(), 1);
  EXPECT_THAT(history().at("runs").at(1).at("reason").get<std::string>(),
              HasSubstr("wrote app-4.2.profile (4 ranks); the difference left the traffic alone"));
  EXPECT_THAT(script("job ./app seed=6 partner=3"), IsRecordedSince("this job differs from that of"));
}

TEST_F(Campaign, ASeedInAnInputFreesOnlyItsLine) {
  script(
      R"(for seed in 1 2 3 4; do printf 'steps=20\nseed=%s\npartner=2\n' $seed >settings; job ./app; done)");
  EXPECT_THAT(actions(), ElementsAre("recorded", "recorded", "recorded", "mapped"));
  EXPECT_THAT(script("sed -i s/partner=2/partner=3/ settings; job ./app"),
              IsRecordedSince("'settings' has changed"));
}

TEST_F(Campaign, ARestartChainIsMapped) {
  write("settings", "read=restart write=restart\n");
  script("echo by 0 >restart; for link in 1 2 3 4 5; do job ./app; done");
  EXPECT_THAT(actions(), ElementsAre("recorded", "recorded", "recorded", testing::_, "mapped"));
}

TEST_F(Campaign, AnArgumentThatChangesTheMessageSizesKeepsCounting) {
  script("for bytes in 50000 55000 60000 65000; do job ./app bytes=$bytes; done");
  EXPECT_THAT(actions(), AllOf(testing::SizeIs(4), testing::Each("recorded")));
}

TEST_F(Campaign, EachTaskIsKnownByTheInputThatHasItsArgumentInTheName) {
  write("solver", "#!/bin/sh\nexec ./app read=input_$1.txt\n");
  script(
      R"(chmod +x solver; for task in 1 2 3 4 5; do printf 'seed=%s\npartner=2\n' $task >input_$task.txt; done)");
  script("sed -i s/partner=2/partner=3/ input_5.txt; for task in 1 2 3 4 5; do job ./solver $task; done");
  EXPECT_THAT(actions(), ElementsAre("recorded", "recorded", "recorded", "mapped", "recorded"));
}

TEST_F(Campaign, TheFilesOfEachCaseAreThoseUnderItsOwnArgument) {
  write("solver", "#!/bin/sh\nexec ./app read=$1/system\n");
  script(
      "chmod +x solver; for case in 1 2 3 4 5; do mkdir case$case; echo partner=2 >case$case/system; done; "
      "for case in 1 2 3 4; do job ./solver case$case; done; echo partner=3 >case5/system; job ./solver "
      "case5");
  EXPECT_THAT(actions(), ElementsAre("recorded", "recorded", "recorded", "mapped", "recorded"));
}

}  // namespace
}  // namespace rankfit::test
