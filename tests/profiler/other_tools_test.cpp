#include "profiler/format/input.hpp"
#include "tests/support/mpi.hpp"

namespace rankfit::test {
namespace {

class OtherTools : public MpiSandbox {
 protected:
  std::string csv(const std::string& input) const {
    const Result result = run("rankfit export --format csv " + input);
    EXPECT_THAT(result, Succeeds());
    return result.out;
  }
};

TEST_F(OtherTools, AnEzTraceTraceGivesWhatOurOwnProfileDoes) {
  const auto mpi = system_open_mpi();
  SKIP_UNLESS(mpi && has_program("eztrace") && is_built_with("OTF2"),
              "needs the system's Open MPI, EZTrace and OTF2");
  ASSERT_THAT(run("rankfit profile -- " + mpi->launcher(4) + " " + mpi->program("traced")), Succeeds());
  const std::string traced = mpi->launcher(4) + " eztrace -t openmpi " + mpi->program("traced");
  ASSERT_THAT(run(traced), Succeeds());
  EXPECT_EQ(csv("traced_trace"), csv("rankfit.profile"));
  EXPECT_EQ(csv("traced_trace/*.otf2"), csv("rankfit.profile"));

  const Profile timed = read_input("traced_trace");
  ASSERT_NE(timed.sample, nullptr);
  const Stretch& stretch = timed.sample->at(0);
  EXPECT_EQ(stretch.messages.size(), 4);
  EXPECT_EQ(std::ranges::count(stretch.messages, true, &Stretch::Message::has_receive), 4);
  EXPECT_EQ(stretch.collectives.size(), 13);

  ASSERT_THAT(run("rm -r traced_trace; " + traced + " with-sendrecv"), Succeeds());
  EXPECT_THAT(run("rankfit map traced_trace --hierarchy 2:2").err,
              HasSubstr("calls of MPI_Sendrecv but none of their messages"));
  EXPECT_THAT(run("rm traced_trace/*/0.evt; rankfit export traced_trace"),
              IsRefusedWith("the events of rank 0"));
}

TEST_F(OtherTools, ATraceInScorePsLayoutIsTranslated) {
  SKIP_UNLESS(is_built_with("OTF2"), "needs OTF2");
  ASSERT_THAT(run("cc " + source_path("tests/programs/scorep_like_trace.c") + " -lotf2 && ./a.out"),
              Succeeds());
  EXPECT_EQ(csv("scorep/"), "sender,receiver,bytes\n0,1,2010\n0,2,110\n1,0,10\n1,2,10\n2,0,10\n2,1,30010\n");
  EXPECT_THAT(run("echo text > bad.otf2; rankfit export bad.otf2"),
              IsRefusedWith("cannot be opened as an OTF2 trace"));
}

TEST_F(OtherTools, ATruncatedFileOfATraceIsNamed) {
  SKIP_UNLESS(is_built_with("OTF2"), "needs OTF2");
  ASSERT_THAT(run("cc " + source_path("tests/programs/scorep_like_trace.c") + " -lotf2 && ./a.out"),
              Succeeds());
  for (const std::string file : {"traces/1.evt", "traces/1.def", "traces.def"}) {
    EXPECT_THAT(run("truncate -s -5 scorep/" + file + "; rankfit export scorep/"),
                IsRefusedWith(file + ": this file of the trace is truncated"));
  }
}

TEST_F(OtherTools, OpenMpisMonitoringGivesWhatOurOwnProfileDoes) {
  const auto mpi = system_open_mpi();
  SKIP_UNLESS(mpi, "needs the system's Open MPI");
  ASSERT_THAT(run("mkdir set; rankfit profile -- " + mpi->tool("mpiexec") +
                  " --oversubscribe -n 4 --mca pml_monitoring_enable 2 --mca pml_monitoring_enable_output 3"
                  " --mca pml_monitoring_filename set/halo " +
                  mpi->halo() + " 5"),
              Succeeds());
  const std::string whole = csv("set");
  for (const char* way : {"set/halo", "set/halo.2.prof", "set/*.prof", "- < <(cat set/* | gzip)"})
    EXPECT_EQ(csv(way), whole) << way;
  EXPECT_EQ(csv("<(grep -h ^E set/*)"), csv("rankfit.profile --traffic p2p"));
  EXPECT_THAT(
      run("rankfit run set/ --strict --force --dry-run --hosts a,b --node core:2 -- mpirun -n 4 true"),
      Succeeds());
}

}  // namespace
}  // namespace rankfit::test
