#include "profiler/format/records/decoder.hpp"
#include "tests/support/mpi.hpp"

namespace rankfit::test {
namespace {

using ProfileCommand = MpiSandbox;

TEST_F(ProfileCommand, RefusesBeforeTheJobStarts) {
  EXPECT_THAT(run("rankfit profile -o missing/p -- touch ran"), IsRefusedWith("missing/p: cannot write it"));
  EXPECT_THAT(run("rankfit profile -o . -- touch ran"), IsRefusedWith("Is a directory"));
  EXPECT_THAT(run("rankfit profile -o - -- touch ran"), IsRefusedWith("standard output belongs to the job"));
  EXPECT_THAT(run("rankfit profile -- no-such-launcher"), IsRefusedWith("no such program"));
  EXPECT_THAT(run("rankfit profile"), IsRefusedWith("there is no command to start; put it last, after '--'"));
  EXPECT_THAT(files(), IsEmpty());
  EXPECT_THAT(run("rankfit profile -o input -- cat ./" + write("input", "data")),
              IsRefusedWith("would replace"));
}

TEST_F(ProfileCommand, AJobWithoutRanksKeepsItsStatusAndTheEarlierProfile) {
  write("rankfit.profile", "earlier");
  const Result result = run("echo in | rankfit profile -- sh -c 'cat; exit 7'");
  EXPECT_EQ(result.status, 7);
  EXPECT_EQ(result.out, "in\n");
  EXPECT_THAT(result.err, HasSubstr("no profile was written"));
  EXPECT_EQ(read("rankfit.profile"), "earlier");
  EXPECT_THAT(files(), ElementsAre("rankfit.profile"));
}

TEST_F(ProfileCommand, SignalsReachTheJobAndComeBack) {
  EXPECT_EQ(run("rankfit profile -- sh -c 'kill -SEGV $$'").status, 128 + SIGSEGV);
  EXPECT_EQ(run("rankfit profile -- sh -c 'trap \"exit 9\" TERM; kill $PPID; for i in $(seq 200); do sleep "
                "0.1; done'")
                .status,
            9);
}

TEST_F(ProfileCommand, ASignalToTheWholeGroupArrivesOnce) {
  write("job",
        "trap 'echo got' USR1; sleep 0.1; (trap '' USR1; kill -USR1 0); for i in 1 2 3 4 5; do sleep 0.1; "
        "done");
  EXPECT_EQ(run("setsid --wait rankfit profile -- sh job").out, "got\n");
}

TEST_F(ProfileCommand, TheJobInheritsWhatItWouldAlone) {
  const std::string settings = "export OMP_PROC_BIND=true OMP_DISPLAY_ENV=true; trap '' USR1; ";
  const std::string probe =
      "sh -c 'grep -E \"^(Cpus_allowed|SigBlk|SigIgn)\" /proc/self/status; env | grep OMP_ | sort; ls "
      "/proc/self/fd'";
  const Result profiled = run(settings + "rankfit profile -- " + probe);
  EXPECT_EQ(profiled.out, run(settings + probe).out);
  EXPECT_THAT(profiled.err, Not(HasSubstr("OPENMP")));
}

using Loop = EachMpi;
FOR_EACH_MPI(Loop);

TEST_P(Loop, LeavesOneFileAndTheSameOutput) {
  const std::string job = mpi().launcher(3) + " " + mpi().halo() + " 5 | grep result";
  const Result alone = run(job);
  ASSERT_THAT(alone, Succeeds());
  const Result profiled = run("rankfit profile -o halo.profile -- " + job);
  EXPECT_EQ(profiled.out, alone.out);
  EXPECT_EQ(profiled.err, alone.err + "rankfit: wrote halo.profile (3 ranks)\n");
  EXPECT_THAT(files(), ElementsAre("halo.profile"));
  EXPECT_THAT(run("rankfit map halo.profile --hierarchy 2:2").err,
              AllOf(HasSubstr("% of the profiled run"),
                    HasSubstr(mpi().is_open_mpi() ? "/halo 5" : "none: this file is for Open MPI")));
}

TEST_P(Loop, AnInstallationWorksWhereverItIsMoved) {
  ASSERT_THAT(run("cmake --install " + build_path("") +
                  " --prefix first && mv first 'other place' && ln -s 'other place/bin/rankfit' link"),
              Succeeds());
  const Result result = run("./link profile -- " + mpi().launcher(2) +
                            " sh -c 'echo $LD_LIBRARY_PATH; exec \"$0\" 1' " + mpi().halo());
  EXPECT_THAT(result.out, HasSubstr("other place/lib/rankfit"));
  EXPECT_EQ(records("rank").size(), 2) << result;
}

using DamagedParts = Sandbox;

TEST_F(DamagedParts, AValueOfAnotherTypeIsNamedAndEndsNoProgram) {
  output_of("mkdir job.profile.parts-1");
  write("job.profile.parts-1/job.1.0.part",
        R"({"kind":"rank","rank":0,"complete":true,"host":"a","cpus":"0","wall_ns":null})"
        "\n");
  EXPECT_THAT(run("rankfit assemble job.profile.parts-1 -o job.profile && rankfit export job.profile"),
              AllOf(testing::Field(&Result::status, 2), testing::Field(&Result::err, HasSubstr("wall_ns"))));
}

}  // namespace
}  // namespace rankfit::test
