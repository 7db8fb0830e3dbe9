#include <sstream>

#include "tests/support/gpus.hpp"

namespace rankfit::test {
namespace {

class Nccl : public Faults {
 protected:
  void SetUp() override {
    const Result built = run(nccl_job_build(mpis().front().compiler));
    if (real_gpus() > 0 && built.err.find("nccl.h") != std::string::npos) GTEST_SKIP() << "needs NCCL";
    ASSERT_THAT(built, Succeeds());
  }

  static std::string job(int ranks, const std::string& mode) {
    return mpis().front().launcher(ranks) + " ./app " + mode;
  }

  /// By the stand-in's own notes, which it then forgets.
  Pairs really_sent() const {
    Pairs sent;
    std::istringstream lines(output_of("cat sent.* && rm sent.* meeting-*"));
    int from = 0;
    int to = 0;
    for (std::uint64_t bytes = 0, messages = 0; lines >> from >> to >> bytes >> messages;)
      sent[{from, to}].first += bytes, sent[{from, to}].second += messages;
    return sent;
  }

  /// What the profile lacks, and the verdict.
  std::string judged(const std::string& settings, const std::string& options,
                     const std::string& launch) const {
    EXPECT_THAT(run(fmt::format("{} rankfit profile {} -- {}", settings, options, launch)), Succeeds());
    return output_of("rankfit map rankfit.profile --hosts a,b --node core:2 -o out 2>&1");
  }

  /// It notes that it was loaded and asked.
  void build_own_plugin(const std::string& file, int version = 5) const {
    write("own.c", fmt::format(R"(#include <stdio.h>
      static int init(void) {{ return fclose(fopen("own-plugin-ran", "w")); }}
      void* ncclProfiler_v{}[6] = {{"own", init}};)",
                               version));
    ASSERT_THAT(run("gcc -shared -fPIC own.c -o " + file), Succeeds());
  }
};

TEST_F(Nccl, EachPairHasItsExactBytesAndMessagesInBothVersions) {
  STAND_IN_ONLY();
  for (const int version : {4, 5}) {
    ASSERT_THAT(run(fmt::format("STAND_IN_INTERFACE={} rankfit profile --collect nccl -- {}", version,
                                job(7, "mixed"))),
                Succeeds());
    const Pairs sent = really_sent();
    EXPECT_EQ(sent.size(), 7 + 4 + 3) << "the rings of the world and of its two halves";
    EXPECT_EQ(pairs("nccl"), sent) << version;
    EXPECT_GT(bytes(0, 1, "all"), sent.at({0, 1}).first) << "with MPI's broadcast of the id";
    EXPECT_EQ(bytes(0, 1, "p2p"), 5000 * 8 + 17);
    EXPECT_THAT(records("unrecorded"), IsEmpty());
  }
}

TEST_F(Nccl, TwoRanksHaveTheBytesThatTheirCallsImply) {
  ASSERT_THAT(run("NCCL_ALGO=Ring rankfit profile --collect nccl -- " + job(2, "mixed")), Succeeds());
  const std::uint64_t each_way = 4800 + 140 + 88 + 40017;
  EXPECT_EQ(bytes(0, 1, "nccl"), each_way + 333);
  EXPECT_EQ(bytes(1, 0, "nccl"), each_way + 4004);
}

TEST_F(Nccl, CollectivesCountThoughOnlyTheirCallsOrOnlyOneMemberReportThem) {
  STAND_IN_ONLY();
  ASSERT_THAT(run("STAND_IN_SYMMETRIC=1 rankfit profile --collect nccl -- " + job(3, "mixed")), Succeeds());
  EXPECT_EQ(pairs("nccl"), really_sent());
  ASSERT_THAT(run("STAND_IN_GRAPHS=50 rankfit profile --collect nccl -- " + job(2, "ring 1 1000")),
              Succeeds());
  EXPECT_EQ(bytes(0, 1, "nccl"), 50 * 1000);
}

TEST_F(Nccl, ThreadsLoseNoCount) {
  STAND_IN_ONLY();
  ASSERT_THAT(run("rankfit profile --collect nccl -- " + job(2, "threads")), Succeeds());
  EXPECT_EQ(pairs("nccl"), (Pairs{{{0, 1}, {480'000, 80'000}}, {{1, 0}, {480'000, 80'000}}}));
}

TEST_F(Nccl, PhasesAndMergedRunsCountAsForMpi) {
  ASSERT_THAT(run("rankfit profile --collect nccl -- " + job(2, "phases")), Succeeds());
  EXPECT_EQ(bytes(1, 0, "nccl"), 103);
  EXPECT_EQ(bytes(1, 0, "nccl --phase off"), 20);
  ASSERT_THAT(run("rankfit merge rankfit.profile rankfit.profile -o both"), Succeeds());
  EXPECT_EQ(pairs("nccl", "both").at({1, 0}).first, 206);
}

TEST_F(Nccl, ProcessesWithoutMpiAreRanksToo) {
  STAND_IN_ONLY();
  SKIP_UNLESS(is_built_with("libunwind"), "needs libunwind");
  ASSERT_THAT(run(nccl_job_build("gcc -DWITHOUT_MPI")), Succeeds());
  EXPECT_THAT(run("rankfit profile --collect nccl -- sh -c 'for r in 0 1 2 3; do RANK=$r WORLD_SIZE=4 ./app "
                  "mixed & done; wait'")
                  .err,
              HasSubstr("wrote rankfit.profile (4 ranks)\n"));
  EXPECT_EQ(pairs("all"), really_sent());
  EXPECT_THAT(output_of("rankfit report rankfit.profile"), HasSubstr("4 ranks on 1 host"));
}

TEST_F(Nccl, WhatSuchAProcessDoesBeforeItIsARankIsLeftOutOfAllItsTimes) {
  STAND_IN_ONLY();
  SKIP_UNLESS(is_built_with("libunwind"), "needs libunwind");
  ASSERT_THAT(run(nccl_job_build("gcc -g -DWITHOUT_MPI")), Succeeds());
  profile("--collect nccl,samples",
          "sh -c 'for r in 0 1; do SLOW_START=1 RANK=$r WORLD_SIZE=2 ./app mixed & done; wait'");
  EXPECT_THAT(output_of("rankfit report --full rankfit.profile"), Not(HasSubstr("start_slowly")));
  for (const json& io : records("io")) {
    for (const json& entry : io.at("entries")) EXPECT_LT(entry.at(2), 1000) << entry;
  }
}

TEST_F(Nccl, RunRecordsItUnasked) {
  STAND_IN_ONLY();
  ASSERT_THAT(run("rankfit run -- " + job(3, "mixed")), Succeeds());
  EXPECT_EQ(pairs("nccl", "$RANKFIT_STORE/app-3.profile"), really_sent());
}

TEST_F(Nccl, AJobWhoseNcclTrafficIsMissingIsNotMappedAndSaysWhy) {
  STAND_IN_ONLY();
  const std::string refusal = "keep the default: the profile lacks the traffic of NCCL";
  EXPECT_THAT(judged("", "", job(4, "mixed")),
              AllOf(HasSubstr(refusal), HasSubstr("--collect nccl' records it")));
  EXPECT_THAT(judged("STAND_IN_INTERFACE=3", "--collect nccl", job(4, "mixed")),
              AllOf(HasSubstr(refusal), HasSubstr("neither version 4 nor 5")));
  EXPECT_THAT(judged("STAND_IN_INTERFACE=7", "--collect nccl", job(4, "mixed")),
              AllOf(HasSubstr(refusal), HasSubstr("neither version 4 nor 5")));
  EXPECT_THAT(judged("", "--collect nccl", job(4, "early")),
              AllOf(HasSubstr(refusal), HasSubstr("before MPI_Init")));
  EXPECT_THAT(judged("", "--collect nccl", job(4, "unused")), Not(HasSubstr("NCCL")))
      << "loaded, but not used";
  EXPECT_THAT(judged("STAND_IN_GRAPHS=1", "--collect nccl", job(4, "mixed")),
              HasSubstr("the ranks of each host stay together"));
}

TEST_F(Nccl, NvshmemCountsOnlyOnceItHasStarted) {
  const auto with_library = [&](const std::string& file, const std::string& source) {
    EXPECT_THAT(run("gcc -shared -fPIC -o " + file + " " + write("library.c", source)), Succeeds());
    return judged("LIBRARY=$PWD/" + file, "",
                  mpis().front().launcher(4) + " sh -c 'LD_PRELOAD=\"$LD_PRELOAD $LIBRARY\" exec \"$@\"' - " +
                      mpis().front().program("pattern"));
  };
  const std::string refusal = "keep the default: the profile lacks the traffic of NVSHMEM";
  EXPECT_THAT(with_library("libnvshmem_host.so.3", "int nvshmemid_init_status(void) { return 1; }"),
              HasSubstr(refusal));
  EXPECT_THAT(with_library("nvshmem_bootstrap_mpi.so.3", "int unused;"), HasSubstr(refusal));
  EXPECT_THAT(with_library("libnvshmem_host.so.3", "int nvshmemid_init_status(void) { return 0; }"),
              Not(HasSubstr("NVSHMEM")));
}

TEST_F(Nccl, TheUsersOwnPluginRunsHoweverItIsNamed) {
  STAND_IN_ONLY();
  build_own_plugin("own.so");
  build_own_plugin("libnccl-profiler.so", 6);
  build_own_plugin("libnccl-net.so");
  write("own.conf", "# the site's\nNCCL_PROFILER_PLUGIN=./own.so\n");
  const std::string launcher = mpis().front().launcher(4);
  for (const auto& [settings, launch] : std::vector<std::pair<std::string, std::string>>{
           {"NCCL_PROFILER_PLUGIN=./own.so", job(4, "mixed")},
           {"", launcher + " env NCCL_PROFILER_PLUGIN=./own.so ./app mixed"},
           {"NCCL_CONF_FILE=own.conf", job(4, "mixed")},
           {"STAND_IN_INTERFACE=6 LD_LIBRARY_PATH=$PWD", job(4, "mixed")},
           {"LD_PRELOAD=$PWD/libnccl-net.so", job(4, "mixed")}}) {
    EXPECT_THAT(judged(settings, "--collect nccl", launch), HasSubstr("its one profiler plugin was another"))
        << settings;
    EXPECT_THAT(run("rm own-plugin-ran"), Succeeds()) << settings;
  }
  EXPECT_THAT(
      run("NCCL_PROFILER_PLUGIN=./own.so rankfit run -- " + job(4, "mixed") + " && rm own-plugin-ran"),
      Succeeds());
}

}  // namespace
}  // namespace rankfit::test
