#include "tests/support/faults.hpp"

namespace rankfit::test {
namespace {

struct SlowJob {
  const char* fault;
  const char* diagnosis;
  const char* advice;
  const char* finding;
  const char* line;
};
std::ostream& operator<<(std::ostream& out, const SlowJob& job) { return out << job.fault; }

class Diagnoses : public Faults {
 protected:
  static std::string slow(const std::string& fault, const Mpi& mpi = mpis().front()) {
    return fmt::format("{} {} {}", mpi.launcher(2), mpi.program("slow"), fault);
  }

  static double share_of(const json& report, const char* part) {
    return report.at("time").at(part).get<double>() / report.at("seconds").get<double>();
  }
};

class SlowJobs : public Diagnoses, public testing::WithParamInterface<SlowJob> {};
INSTANTIATE_TEST_SUITE_P(
    , SlowJobs,
    testing::Values(SlowJob{"tiny", "io", "io", "writes in tiny pieces", "tiny"},
                    SlowJob{"flushed", "io", "io", "writes in tiny pieces", "flushed"},
                    SlowJob{"synchronous", "io", "io", "wait for the disk", "synchronous"},
                    SlowJob{"opens", "io", "io", "opens files over and over", "opens"},
                    SlowJob{"writer", "io", "io", "rank 0 does nearly all the I/O", "writer"},
                    SlowJob{"latency", "latency", "latency", "many small messages", "ring"},
                    SlowJob{"bandwidth", "bandwidth", "bandwidth", "much data", "ring"},
                    SlowJob{"imbalance", "imbalance", "rebalance", "rank 1 has more work", "imbalance"},
                    SlowJob{"checkpoint", "imbalance", "rebalance", "rank 1 has more work", "imbalance"},
                    SlowJob{"asleep", "idle", "hot-line", "usleep", "asleep"}),
    [](const auto& test) { return test.param.fault; });

TEST_P(SlowJobs, LearnWhyWithNoCollectorAndWhereWithThem) {
  const SlowJob& job = GetParam();
  profile("", slow(job.fault));
  const json plain = report();
  EXPECT_EQ(plain.at("diagnosis").at("kind"), job.diagnosis) << plain.at("diagnosis");
  EXPECT_THAT(plain.at("advice"), Not(IsEmpty()));
  EXPECT_THAT(run("rankfit report rankfit.profile").out,
              testing::StartsWith(plain.at("diagnosis").at("sentence").get<std::string>() + "\n"));

  profile("--collect samples,io", slow(job.fault));
  const json figures = report();
  EXPECT_EQ(figures.at("diagnosis").at("kind"), job.diagnosis) << figures.at("diagnosis");
  expect_first_finding(job.advice, planted("slow.c", job.line), std::nullopt);
  EXPECT_THAT(figures.at("advice")[0].at("finding"), HasSubstr(job.finding));
  double sum = 0;
  for (const char* part : {"compute", "mpi", "wait", "io", "idle"}) sum += share_of(figures, part);
  EXPECT_NEAR(sum, 1, 1e-6);
  EXPECT_NEAR(figures.at("efficiency").at("overall"), share_of(figures, "compute"), 1e-6);
}

class DiagnosesOfEachMpi : public Diagnoses, public testing::WithParamInterface<Mpi> {};
FOR_EACH_MPI(DiagnosesOfEachMpi);

TEST_P(DiagnosesOfEachMpi, MpiIoIsNeitherCommunicationNorCountedTwice) {
  const double share = profile("--collect io", slow("mpi-io", GetParam()));
  const json figures = report();
  EXPECT_EQ(figures.at("diagnosis").at("kind"), "io");
  EXPECT_NEAR(share_of(figures, "io"), share, 2 * three_points);
  expect_first_finding("io", planted("slow.c", "mpi-io"), std::nullopt);
  const std::uint64_t writes =
      entry_with(figures.at("mpi_functions"), "name", "MPI_File_write_at").at("calls");
  EXPECT_EQ(entry_with(figures.at("io").at("operations"), "name", "MPI-IO write").at("calls"), writes);
  EXPECT_EQ(entry_with(figures.at("io").at("files"), "name", "shared.dat").at("written_bytes"), writes << 22);
  EXPECT_THAT(figures.at("io").at("operations").dump(), Not(HasSubstr("POSIX")));

  // As a release without the field would have stored it.
  ASSERT_THAT(run(R"(sed -i 's/"mpi_io_ns":[0-9]*,//' rankfit.profile)"), Succeeds());
  EXPECT_NEAR(share_of(report(), "io"), share_of(figures, "io"), 0.001);
}

TEST_F(Diagnoses, ARankThatWritesIsNotToldToShareItsComputing) {
  const double share = profile("--collect samples", slow("writer"));
  const json figures = report();
  EXPECT_NEAR(share_of(figures, "io"), share / 2, three_points);
  EXPECT_NEAR(share_of(figures, "compute"), 1 - share, 2 * three_points);
  EXPECT_THAT(figures.at("advice").dump(), Not(HasSubstr("rebalance")));
  expect_first_finding("io", planted("slow.c", "writer"), share / 2);
}

TEST_F(Diagnoses, AWaitForAThreadThatWritesIsIo) {
  profile("--collect io", slow("thread"));
  EXPECT_EQ(report().at("diagnosis").at("kind"), "io");
  expect_first_finding("io", planted("slow.c", "synchronous"), std::nullopt);
}

TEST_F(Diagnoses, ASleepThatIsSkippedIsNoIdleTime) {
  write("late.c", "#include <unistd.h>\n#include <work.h>\nint main(void) { usleep(500000); WORK(0.5); }\n");
  ASSERT_THAT(run("gcc late.c -o app -I" + source_path("tests/programs/faults")), Succeeds());
  profile("--collect io --skip 0.5", "./app");
  EXPECT_LT(share_of(report(), "idle"), 0.1);
}

TEST_F(Diagnoses, AHealthyJobIsToldSoWithoutTables) {
  profile("", slow("healthy"));
  EXPECT_EQ(report().at("diagnosis").at("kind"), "healthy");
  EXPECT_THAT(run("rankfit report rankfit.profile").out,
              AllOf(testing::StartsWith("The job is healthy"), HasSubstr("\nmemory "), HasSubstr("\ncores "),
                    HasSubstr("No advice"), Not(HasSubstr("MPI functions")), Not(HasSubstr("I/O calls"))));
}

TEST_F(Diagnoses, TheWarningOnCrowdedCpusGoesWhereverTheTimesGo) {
  profile("--collect samples", fmt::format("{} taskset -c 0 {} healthy", mpis().front().launcher(2),
                                           mpis().front().program("slow")));
  EXPECT_EQ(report().at("diagnosis").at("kind"), "cpus");
  for (const std::string command : {"report", "report --json", "report --view lines", "diff rankfit.profile",
                                    "diff --json rankfit.profile"})
    EXPECT_THAT(output_of("rankfit " + command + " rankfit.profile"), HasSubstr("took turns on CPUs"))
        << command;
}

}  // namespace
}  // namespace rankfit::test
