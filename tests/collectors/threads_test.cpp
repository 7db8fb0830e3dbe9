#include "tests/support/faults.hpp"

namespace rankfit::test {
namespace {

using Locks = Faults;

TEST_F(Locks, ALongCriticalSectionIsBlamedOnItsHolder) {
  build("locks.c");
  const double share = profile("--collect samples,locks", "./app long");
  expect_first_finding("lock", planted("locks.c", "long"), share);
  const json lock = report().at("locks")[0];
  EXPECT_EQ(lock.at("pattern"), "long critical section");
  EXPECT_EQ(lock.at("acquisitions"), 40);
  EXPECT_THAT(lock.at("waiter").at("location"), EndsWith(planted("locks.c", "victim")));
  EXPECT_EQ(lock.at("holder").at("function"), "hog");
}

TEST_F(Locks, WaitsInASkippedStartAreLeftOut) {
  build("locks.c");
  profile("--collect locks --skip 100", "./app long");
  EXPECT_EQ(report().at("locks"), json::array());
}

TEST_F(Locks, CountsAreExactAndPatternsNamed) {
  build("locks.c");
  for (const auto& [fault, pattern] :
       {std::pair("tiny", "hot tiny lock"), std::pair("alone", "lock that only one thread uses")}) {
    const double count = profile("--collect locks", std::string("./app ") + fault);
    const json lock = report().at("locks")[0];
    EXPECT_EQ(lock.at("acquisitions"), count);
    EXPECT_EQ(lock.at("pattern"), pattern) << lock;
    EXPECT_THAT(lock.at("holder").at("location"), EndsWith(planted("locks.c", "tiny")));
  }
}

TEST_F(Locks, EachKindIsSeen) {
  build("locks.c");
  profile("--collect locks", "./app kinds");
  const json locks = report().at("locks");
  EXPECT_EQ(entry_with(locks, "kind", "rwlock").at("acquisitions"), 4000);
  EXPECT_EQ(entry_with(locks, "kind", "spinlock").at("acquisitions"), 2000);
  const json condition = entry_with(locks, "kind", "condition");
  EXPECT_THAT(condition.at("waiter").at("location"), EndsWith(planted("locks.c", "condition")));
  EXPECT_THAT(condition.at("holder").at("location"), EndsWith(planted("locks.c", "signal")));
}

/// The programs of either compiler run on LLVM's runtime.
class OpenMp : public Faults, public testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    SKIP_UNLESS(
        has_program("clang") && run("test -e " + build_path("lib/rankfit/librankfit-openmp.so")).status == 0,
        "needs libunwind, clang and LLVM's OpenMP runtime");
    build("openmp.c", GetParam() + " -fopenmp");
  }

  double profile_fault(const std::string& fault) const {
    return profile("--collect samples,openmp,locks",
                   "sh -c 'LD_PRELOAD=$LD_PRELOAD:libomp.so.5 exec ./app " + fault + "'");
  }
};
INSTANTIATE_TEST_SUITE_P(, OpenMp, testing::Values("clang", "gcc"),
                         [](const auto& test) { return test.param; });

TEST_P(OpenMp, AnUnbalancedLoopIsFound) {
  const double share = profile_fault("unbalanced");
  expect_first_finding("threads", planted("openmp.c", "loop"), share);
  const json result = report();
  const json region = entry_with(result.at("regions"), "kind", "parallel");
  EXPECT_EQ(region.at("count"), 5);
  EXPECT_NEAR(region.at("threads"), 2, 1e-6);
  EXPECT_NEAR(region.at("imbalance").get<double>() / result.at("seconds").get<double>(), share, three_points);
}

TEST_P(OpenMp, ALongCriticalSectionIsFound) {
  const double share = profile_fault("critical");
  expect_first_finding("lock", planted("openmp.c", "critical"), share);
}

TEST_P(OpenMp, ASerialSectionIsFound) {
  const double share = profile_fault("serial");
  expect_first_finding("serial", planted("openmp.c", "serial"), share);
}

TEST_P(OpenMp, ScalingLossIsChargedToTheSerialPartThoughAnotherThreadIsBusiest) {
  const auto with_threads = [&](const std::string& count) {
    return profile("--collect samples -o " + count, "env OMP_THREAD_LIMIT=" + count + " ./app lopsided");
  };
  with_threads("1");
  const double share = with_threads("2");
  const json first = json_of("rankfit diff 1 2 --scaling strong --json").at("lines")[0];
  EXPECT_THAT(first.at("location"), EndsWith(planted("openmp.c", "alone")));
  EXPECT_NEAR(first.at("share"), share / 2, three_points);
}

TEST_P(OpenMp, TasksAndLocksAreCounted) {
  profile_fault("tasks");
  const json result = report();
  const json task = entry_with(result.at("regions"), "kind", "task");
  EXPECT_EQ(task.at("count"), 40);
  EXPECT_THAT(task.at("location"), EndsWith(planted("openmp.c", "task")));
  const json lock = entry_with(result.at("locks"), "kind", "omp_lock");
  EXPECT_EQ(lock.at("acquisitions"), 40);
  EXPECT_THAT(lock.at("holder").at("location"), EndsWith(planted("openmp.c", "lock")));
}

TEST_P(OpenMp, AHealthyProgramGetsNoAdvice) {
  profile_fault("healthy");
  EXPECT_EQ(report().at("advice"), json::array());
}

class Directives : public Faults {
 protected:
  void SetUp() override {
    SKIP_UNLESS(run("cd " + build_path("lib/rankfit") + " && ls librankfit-open{mp,acc}.so").status == 0,
                "needs libunwind, omp-tools.h and acc_prof.h");
  }
};

TEST_F(Directives, LibgompIsNamedWithARemedyThatWorks) {
  build("openmp.c", "gcc -fopenmp");
  profile("--collect openmp,locks", "./app tasks");
  const json result = report();
  EXPECT_EQ(result.at("regions"), json::array());
  EXPECT_THAT(result.at("notes").dump(), AllOf(HasSubstr("libgomp has no tool interface"),
                                               HasSubstr("env LD_PRELOAD=libomp.so.5 rankfit profile")));
  EXPECT_EQ(entry_with(result.at("locks"), "kind", "omp_lock").at("acquisitions"), 40);
  ASSERT_THAT(run("env LD_PRELOAD=libomp.so.5 rankfit profile --collect openmp -- ./app tasks"), Succeeds());
  EXPECT_EQ(entry_with(report().at("regions"), "kind", "task").at("count"), 40);
}

TEST_F(Directives, TargetRegionsHaveTheirTransfers) {
  build("offload.c", "gcc -I" + build_path("profiler/collectors/headers"));
  profile("--collect openmp", "./app");
  const json regions = report().at("regions");
  EXPECT_EQ(entry_with(regions, "kind", "target").at("count"), 2);
  EXPECT_EQ(entry_with(regions, "kind", "to device").at("bytes"), 8000);
  EXPECT_EQ(entry_with(regions, "kind", "from device").at("bytes"), 200);
  for (const json& region : regions)
    EXPECT_THAT(region.at("location"), EndsWith(planted("offload.c", "target")));
}

TEST_F(Directives, OpenAccRegionsAreSeenOnTheHost) {
  build("openacc.c", "gcc -fopenacc -foffload=disable");
  EXPECT_EQ(profile("--collect all", "./app"), 299997);
  EXPECT_EQ(profile("--collect openacc", "./app"), 299997);
  const json regions = report().at("regions");
  const json compute = entry_with(regions, "kind", "compute");
  EXPECT_EQ(compute.at("count"), 3);
  EXPECT_THAT(compute.at("location"), EndsWith(planted("openacc.c", "compute")));
  EXPECT_EQ(entry_with(regions, "kind", "enter data").at("count"), 1);
}

TEST_F(Directives, AStartWhileALibraryIsBeingLoadedDoesNotWaitForTheLoader) {
  // OpenACC's runtime loads its tool in a constructor. On a clock that stands still, no wait runs out.
  write("clock.c",
        "#include <time.h>\nint clock_gettime(clockid_t id, struct timespec* now) {\n"
        "*now = (struct timespec){2000000000, 0}; return 0; }\n");
  build("openacc.c", "gcc -fopenacc -foffload=disable -rdynamic clock.c");
  for (const std::string collectors : {"openacc", "samples,openacc"}) {
    EXPECT_EQ(profile("--collect " + collectors, "timeout -s KILL 60 ./app"), 299997);
    EXPECT_THAT(read("rankfit.profile"), HasSubstr("enter data")) << collectors;
  }
}

/// The job's collectors are built for ARM, and the profile is read here.
class Arm : public Faults {
 protected:
  void SetUp() override {
    SKIP_UNLESS(
        has_program("qemu-aarch64") && run("test -e " + source_path("build-aarch64/lib/rankfit")).status == 0,
        "needs qemu-user, and the libraries that scripts/cross-build makes");
  }

  double emulate(const std::string& file, const std::string& fault) const {
    build(file, file.ends_with(".c") ? "aarch64-linux-gnu-gcc" : "aarch64-linux-gnu-g++");
    const std::string folder = source_path("build-aarch64/lib/rankfit");
    return profile("",
                   fmt::format("qemu-aarch64 -L /usr/aarch64-linux-gnu -E "
                               "LD_LIBRARY_PATH={2}/usr/lib/aarch64-linux-gnu:{2}/lib/aarch64-linux-gnu -E "
                               "LD_PRELOAD={0}/librankfit-collectors.so:{0}/librankfit-samples.so:"
                               "{0}/librankfit-locks.so ./app {1}",
                               folder, fault, source_path("build-aarch64/root")));
  }
};

TEST_F(Arm, ASplitOfTheTimeIsFound) {
  const double share = emulate("split.c", "");
  expect_first_finding("hot-line", planted("split.c", "heavy"), std::nullopt);
  const json samples = report().at("samples");
  EXPECT_NEAR(entry_with(samples.at("flat"), "name", "relax").at("share").get<double>() /
                  entry_with(samples.at("flat"), "name", "solve").at("share").get<double>(),
              share, three_points);
  EXPECT_GE(samples.at("complete_share"), 0.99);
}

TEST_F(Arm, ALongCriticalSectionIsFoundAndCountsAreExact) {
  emulate("locks.c", "long");
  expect_first_finding("lock", planted("locks.c", "long"), std::nullopt);
  const double count = emulate("locks.c", "tiny");
  EXPECT_EQ(report().at("locks")[0].at("acquisitions"), count);
}

}  // namespace
}  // namespace rankfit::test
