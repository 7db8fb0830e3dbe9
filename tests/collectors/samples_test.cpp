#include "tests/support/faults.hpp"

namespace rankfit::test {
namespace {

using Samples = Faults;

class SamplesOfEachMpi : public Faults, public testing::WithParamInterface<Mpi> {};
FOR_EACH_MPI(SamplesOfEachMpi);

TEST_P(SamplesOfEachMpi, ASplitOfTheTimeIsFound) {
  const double share = profile("--collect all", ranks(2, "split", GetParam()));
  expect_first_finding("hot-line", planted("ranks.c", "heavy"), share);
  const json samples = report().at("samples");
  EXPECT_GE(samples.at("complete_share"), 0.99);
  EXPECT_THAT(samples.at("flat").dump(), Not(HasSubstr("clone"))) << "the profiler's own start";
}

TEST_F(Samples, EachViewShowsAProgramWithoutMpiAfterItIsGone) {
  build("split.c");
  const double share = profile("--collect samples", "./app");
  ASSERT_THAT(run("rm app"), Succeeds());
  EXPECT_THAT(files(), ElementsAre("rankfit.profile"));
  expect_first_finding("hot-line", planted("split.c", "heavy"), share);
  const json samples = report().at("samples");
  const json inlined = entry_with(samples.at("lines"), "name", "smooth");
  EXPECT_THAT(inlined.at("location"), EndsWith(planted("split.c", "light")));
  EXPECT_NEAR(inlined.at("share"), 1 - share, three_points);
  EXPECT_NEAR(entry_with(samples.at("flat"), "name", "relax").at("self_share"), share, three_points);
  EXPECT_NEAR(entry_with(samples.at("flat"), "name", "solve").at("share"), 1, three_points);
  const auto names = [&](const std::string& options) {
    return run("rankfit report rankfit.profile --min-share 10 " + options +
               " | grep % | grep -oE '^ *[a-z]+'")
        .out;
  };
  EXPECT_EQ(names("--view top-down"), "main\n  solve\n    relax\n    smooth\n");
  EXPECT_EQ(names("--view bottom-up"), "relax\n  solve\n    main\nsmooth\n  solve\n    main\n");
  EXPECT_EQ(names("--function solve"), "solve\n  relax\n  smooth\nsolve\n  main\n");
  EXPECT_THAT(run("rankfit export rankfit.profile --format folded").out,
              testing::ContainsRegex("main;solve;relax [0-9]{6}\n"));
}

TEST_F(Samples, ASerialSectionIsBlamedAndNotTheBarrierAfterIt) {
  const double share_on_one = profile("--collect samples -o one.profile", ranks(1, "serial"));
  const double share = profile("--collect samples", ranks(2, "serial"));
  const std::string line = planted("ranks.c", "serial");
  expect_first_finding("rebalance", line, share / 2);
  const json wait = report().at("samples").at("mpi")[0];
  EXPECT_THAT(wait.at("location"), EndsWith(planted("ranks.c", "wait")));
  EXPECT_THAT(wait.at("name"), testing::StartsWith("MPI_Barrier"));
  EXPECT_EQ(wait.at("most_rank"), 1);
  EXPECT_NEAR(wait.at("share"), share / 2, three_points);

  const json difference = json_of("rankfit diff one.profile rankfit.profile --scaling strong --json");
  const double ideal =
      difference.at("run").at("expected").get<double>() / difference.at("run").at("second").get<double>();
  EXPECT_THAT(difference.at("lines")[0].at("location"), EndsWith(line));
  EXPECT_NEAR(difference.at("lines")[0].at("share"), share - share_on_one * ideal, three_points);
  EXPECT_THAT(run("rankfit diff one.profile rankfit.profile --scaling strong | grep -A1 ^Lines").out,
              HasSubstr(line));
  EXPECT_THAT(run("rankfit diff rankfit.profile one.profile --scaling strong"),
              IsRefusedWith("name the smaller run first"));
}

TEST_F(Samples, WeakScalingAndAPlainDifferenceNameTheLineThatGrew) {
  profile("--collect samples -o one.profile", ranks(1, "grows"));
  const double share = profile("--collect samples", ranks(2, "grows"));
  for (const std::string options : {"--scaling weak", ""}) {
    const json first = json_of("rankfit diff one.profile rankfit.profile --json " + options).at("lines")[0];
    EXPECT_THAT(first.at("location"), EndsWith(planted("ranks.c", "grows")));
    EXPECT_NEAR(first.at("share"), share / 2, three_points);
  }
}

TEST_F(Samples, AHealthyProgramGetsNoAdvice) {
  profile("--collect all --hang-timeout 5", ranks(2, "healthy"));
  EXPECT_EQ(report().at("advice"), json::array());
  EXPECT_THAT(run("rankfit report rankfit.profile").out,
              AllOf(testing::StartsWith("The job is healthy"), HasSubstr("No advice")));
}

TEST_F(Samples, IdleThreadsAreNoHotLineAndAProgramsOwnThreadsAreKeptWithoutLines) {
  build("locks.c");
  for (const std::string collectors : {"samples", "all"}) {
    profile("--collect " + collectors, "./app idle");
    EXPECT_EQ(report().at("advice"), json::array());
    EXPECT_NEAR(report().at("samples").at("lines")[0].at("share"), 0.25, three_points);
  }
  ASSERT_THAT(run("strip -g app"), Succeeds());
  profile("--collect samples", "./app doze");
  EXPECT_NEAR(entry_with(report().at("samples").at("flat"), "name", "doze").at("share"), 1, three_points);
}

TEST_F(Samples, FilesOfOneNameInTwoFoldersStayApart) {
  for (const std::string name : {"a", "b"}) {
    ASSERT_THAT(run("mkdir " + name), Succeeds());
    write(name + "/same.c", "#include <work.h>\nvoid " + name + "(void) { WORK(0.1); }\n");
    ASSERT_THAT(run("cd " + name + " && gcc -O2 -g -c same.c -I" + source_path("tests/programs/faults")),
                Succeeds());
  }
  write("main.c", "void a(void), b(void);\nint main(void) { a(), b(); }\n");
  ASSERT_THAT(run("gcc main.c a/same.o b/same.o -o app"), Succeeds());
  profile("--collect samples", "./app");
  const json lines = report().at("samples").at("lines");
  EXPECT_THAT(entry_with(lines, "name", "a").at("location"), EndsWith("/a/same.c:2"));
  EXPECT_THAT(entry_with(lines, "name", "b").at("location"), EndsWith("/b/same.c:2"));
}

TEST_F(Samples, MpiMayStartInALibrarysConstructorInAForkedChild) {
  write("library.c",
        "#include <mpi.h>\n__attribute__((constructor)) void start(void) { MPI_Init(0, 0); MPI_Finalize(); "
        "}\n");
  write(
      "main.c",
      "#include <dlfcn.h>\n#include <sys/wait.h>\n#include <unistd.h>\n"
      "int main(void) { int status; if (!fork()) return !dlopen(\"./library.so\", RTLD_NOW | RTLD_GLOBAL);\n"
      "wait(&status); return status != 0; }\n");
  const auto mpich = std::ranges::find_if(mpis(), [](const Mpi& mpi) { return !mpi.is_open_mpi(); });
  SKIP_UNLESS(mpich != mpis().end(), "needs MPICH");
  ASSERT_THAT(run(mpich->compiler + " -shared -fPIC library.c -o library.so && gcc main.c -o app"),
              Succeeds());
  ASSERT_THAT(run("timeout 60 rankfit profile --collect all -- " + mpich->launcher(1) + " ./app"),
              Succeeds());
  EXPECT_THAT(records("job").at(0).at("mpi_library"), HasSubstr("MPICH"));
}

TEST_F(Samples, AStarterOfContainersMayBeTheOnlyThread) {
  build("locks.c");
  EXPECT_THAT(run("rankfit profile --collect all -- ./app only-thread"), Succeeds());
}

TEST_F(Samples, AStrippedProgramGivesModuleAndOffset) {
  build("split.c");
  ASSERT_THAT(run("cp app whole && strip app"), Succeeds());
  const double share = profile("--collect samples", "./app");
  const json first = report().at("advice").at(0);
  EXPECT_NEAR(first.at("share"), share, three_points);
  const std::string location = first.at("location");
  ASSERT_THAT(location, testing::StartsWith("app+0x"));
  EXPECT_THAT(run("addr2line -e whole " + location.substr(4)).out, HasSubstr(planted("split.c", "heavy")));
}

TEST_F(Samples, ARebuiltProgramIsNeverGivenWrongNames) {
  for (const std::string compiler : {"gcc", "gcc -Wl,--build-id=none"}) {
    build("locks.c", compiler);
    ASSERT_THAT(run("mv app newer"), Succeeds());
    build("split.c", compiler);
    profile("--collect samples", "sh -c './app; mv newer app'");
    const std::string screen = run("rankfit report rankfit.profile").out;
    EXPECT_THAT(screen,
                AllOf(HasSubstr("rebuilt since the run"), HasSubstr("app+0x"), Not(HasSubstr(".c:"))));
  }
}

TEST_F(Samples, ACounterTakesTheTimersPlaceWhereItCan) {
  build("split.c");
  profile("--sample-on NO_SUCH_EVENT", "./app");
  EXPECT_THAT(report().at("notes").dump(), HasSubstr("the samples are of time, not of NO_SUCH_EVENT"));
  // The kernel counts this one without a PMU.
  profile("--sample-on perf::CPU-CLOCK,1000000", "./app");
  const json result = report();
  SKIP_UNLESS(result.at("notes").empty(), "needs PAPI and perf_event_open: " + result.at("notes").dump());
  EXPECT_EQ(result.at("samples").at("event"), "perf::CPU-CLOCK");
  EXPECT_THAT(result.at("samples").at("lines")[0].at("location"), EndsWith(planted("split.c", "heavy")));
}

TEST_F(Samples, AProgramRunsAsItDoesWithoutUs) {
  build("manners.cpp", "g++");
  const Result alone = run("./app");
  ASSERT_EQ(alone.status, 7) << alone;
  ASSERT_THAT(alone.out,
              AllOf(HasSubstr("sleeps 0 0 0 0 1"), HasSubstr("loaded 200"), HasSubstr("died 1, lost 1"),
                    HasSubstr("cancelled 100"), HasSubstr("its stack 1"), EndsWith("survived\n")));
  for (int round = 0; round < 10; ++round) {
    const Result profiled = run(fmt::format(
        "timeout -s KILL 60 rankfit profile --collect all --hang-timeout 30 --sample-rate {} -- ./app",
        round % 2 == 0 ? 200 : 10000));
    ASSERT_EQ(profiled.status, 7) << profiled;
    ASSERT_EQ(profiled.out, alone.out);
  }
  EXPECT_EQ(entry_with(report().at("locks"), "acquisitions", 8000).at("threads"), 4);
}

TEST_F(Samples, NoCollectorIsLoadedUnlessItIsAskedFor) {
  const std::string list = " -- sh -c 'grep -o \"librankfit-[a-z]*\\.so\" /proc/$$/maps | sort -u; true'";
  EXPECT_EQ(run("rankfit profile" + list).out, "");
  EXPECT_EQ(run("rankfit profile --collect Locks," + list).out,
            "librankfit-collectors.so\nlibrankfit-locks.so\n");
}

TEST_F(Samples, BadOptionsAreRefusedBeforeTheJob) {
  for (const auto& [options, cause] :
       std::map<std::string, std::string>{{"--collect sample", "use one of: samples"},
                                          {"--collect ,", "no collector"},
                                          {"--sample-rate 0", "--sample-rate"},
                                          {"--sample-on A,B,C", "not one event"},
                                          {"--trace-events -1", "--trace-events"},
                                          {"--hang-timeout soon", "not a usable time"},
                                          {"--abort-on-hang", "no --hang-timeout"}})
    EXPECT_THAT(run("rankfit profile " + options + " -- touch ran"), IsRefusedWith(cause));
  EXPECT_THAT(files(), IsEmpty());
}

}  // namespace
}  // namespace rankfit::test
