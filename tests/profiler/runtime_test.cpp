#include <fmt/format.h>

#include "tests/support/mpi.hpp"

// Every count here is worked out from the program in tests/programs.
namespace rankfit::test {
namespace {

class Runtime : public EachMpi {
 protected:
  Pairs traffic_of(const std::string& program, const std::string& kind = "p2p", int ranks = 3) const {
    EXPECT_THAT(profile(ranks, program), Succeeds());
    return pairs(kind);
  }
};
FOR_EACH_MPI(Runtime);

/// Each of three ranks sends the same to the one `step` further on.
Pairs ring(std::uint64_t bytes, std::uint64_t messages, int step = 1, Pairs more = {}) {
  for (int rank = 0; rank < 3; ++rank) more[{rank, (rank + step) % 3}] = {bytes, messages};
  return more;
}

const Pairs five_each_way{{{0, 1}, {40, 5}}, {{1, 0}, {40, 5}}};

TEST_P(Runtime, EverySendMode) { EXPECT_EQ(traffic_of("point_to_point modes"), ring(1023, 10)); }

TEST_P(Runtime, EmptyAndOwnMessagesCountButNullAndFailedOnesDoNot) {
  EXPECT_EQ(traffic_of("point_to_point edges"), ring(0, 1, 1, ring(12, 1, 0)));
}

TEST_P(Runtime, DerivedTypesCountTheirSize) { EXPECT_EQ(traffic_of("point_to_point types"), ring(192, 3)); }

TEST_P(Runtime, PeersAreWorldRanks) {
  EXPECT_EQ(traffic_of("point_to_point communicators"),
            (Pairs{{{0, 2}, {10, 1}}, {{1, 0}, {11, 1}}, {{2, 1}, {12, 1}}}));
  EXPECT_EQ(traffic_of("point_to_point intercommunicator"),
            (Pairs{{{1, 2}, {5, 1}}, {{2, 1}, {5, 1}}, {{0, 1}, {7, 1}}, {{1, 0}, {7, 1}}}));
}

TEST_P(Runtime, PersistentSendsCountAtEachStart) {
  EXPECT_EQ(traffic_of("point_to_point persistent"), ring(60, 5, 1, ring(100, 1, 2)));
}

TEST_P(Runtime, PersistentSendsCountWhenTheLibraryChangesTheirHandle) {
  EXPECT_EQ(traffic_of("point_to_point buffered_persistent"), ring(400000, 4));
}

TEST_P(Runtime, CallsThatCannotBeCountedAreNamed) {
  for (const auto& [name, gap] :
       {std::pair("in_callback", "callbacks"), std::pair("freed_in_use", "another thread freed")}) {
    ASSERT_THAT(profile(3, std::string("point_to_point ") + name), Succeeds());
    EXPECT_THAT(records("unrecorded").at(0).at("what").get<std::string>(), HasSubstr(gap));
  }
}

TEST_P(Runtime, ThreadsLoseNoCount) {
  EXPECT_EQ(traffic_of("point_to_point threads"), ring(96000, 12000, 0));
}

TEST_P(Runtime, CallbacksInFinalizeCount) { EXPECT_EQ(traffic_of("point_to_point in_finalize"), ring(9, 1)); }

TEST_P(Runtime, OneSidedDataGoesWhereItMoves) {
  EXPECT_EQ(traffic_of("one_sided"), (Pairs{{{0, 2}, {4 * (4 + 8 + 16 + 32 + 256 + 1 + 2), 7}},
                                            {{2, 0}, {4 * (64 + 128 + 256 + 512 + 1 + 1), 6}}}));
}

TEST_P(Runtime, ACollectiveIsStoredOncePerCommunicatorAndKind) {
  EXPECT_THAT(traffic_of("collectives regular"), IsEmpty());
  std::vector<std::string> stored;
  for (const nlohmann::json& record : records("collective")) {
    stored.push_back(fmt::format("{} {} {}", record.at("op").get<std::string>(), record.at("members").dump(),
                                 record.at("series").dump()));
  }
  EXPECT_THAT(stored, testing::UnorderedElementsAre(
                          "barrier [[0,3,1]] [[0,0,1]]", "bcast [[2,3,-1]] [[1,44,2]]",
                          "reduce [[0,3,1]] [[2,8,1]]", "allreduce [[0,3,1]] [[0,12,1]]",
                          "scan [[0,3,1]] [[0,16,1]]", "exscan [[0,3,1]] [[0,20,1]]",
                          "reduce_scatter [[0,3,1]] [[0,12,1]]", "gather [[0,3,1]] [[0,28,1]]",
                          "scatter [[0,3,1]] [[1,32,1]]", "allgather [[0,3,1]] [[0,36,1]]",
                          "allgatherv [[0,3,1]] [[0,40,1]]", "alltoall [[0,3,1]] [[0,44,1]]"));
}

TEST_P(Runtime, VectorCollectivesNameTheirPairs) {
  EXPECT_EQ(traffic_of("collectives rooted_vectors", "all"),
            (Pairs{{{0, 1}, {4, 1}}, {{2, 1}, {12 + 4, 2}}, {{2, 0}, {2, 1}}}));
  EXPECT_EQ(traffic_of("collectives all_to_all_vectors", "all"), (Pairs{{{0, 1}, {84, 2}},
                                                                        {{1, 0}, {4, 1}},
                                                                        {{0, 2}, {8, 1}},
                                                                        {{2, 0}, {88, 2}},
                                                                        {{1, 2}, {92, 2}},
                                                                        {{2, 1}, {12, 1}}}));
  EXPECT_EQ(traffic_of("collectives uniform_vectors", "all"), ring(20, 1, 1, ring(20, 1, 2)));
  EXPECT_THAT(records("traffic"), IsEmpty());
}

TEST_P(Runtime, NeighbourhoodCollectivesFollowTheTopology) {
  EXPECT_EQ(
      traffic_of("collectives neighbours", "all"),
      (Pairs{
          {{0, 1}, {20, 2}}, {{1, 2}, {20, 2}}, {{1, 0}, {412, 3}}, {{2, 1}, {412, 3}}, {{0, 2}, {400, 1}}}));
}

TEST_P(Runtime, IntercommunicatorCollectivesAreCountedOrNamed) {
  EXPECT_EQ(traffic_of("collectives intercommunicator", "all"),
            (Pairs{{{0, 1}, {404, 2}}, {{0, 2}, {444, 3}}, {{1, 0}, {400, 1}}, {{2, 0}, {400, 1}}}));
  EXPECT_THAT(run("rankfit map rankfit.profile --hierarchy 4").err, HasSubstr("not recorded: barriers"));
}

TEST_P(Runtime, TheLibrarysOwnCallsAreNotCounted) {
  EXPECT_THAT(traffic_of("collectives file", "all"), IsEmpty());
}

TEST_P(Runtime, EachRankHasItsTimesAndUsage) {
  ASSERT_THAT(profile(2, "endings late"), Succeeds());
  const auto ranks = records("rank");
  const auto calls = records("calls");
  ASSERT_EQ(ranks.size(), 2);
  for (int rank = 0; rank < 2; ++rank) {
    const nlohmann::json& record = ranks[rank];
    EXPECT_EQ(record.at("host").get<std::string>() + "\n", run("uname -n").out);
    EXPECT_EQ(record.at("wall_ns"),
              record.at("mpi_ns").get<std::int64_t>() + record.at("outside_mpi_ns").get<std::int64_t>());
    EXPECT_GT(record.at("peak_memory_bytes"), 1 << 20);
    EXPECT_THAT(record.at("cpus").get<std::string>(), testing::MatchesRegex("[0-9][-,0-9]*"));
    EXPECT_EQ(calls[rank].at("calls").at("MPI_Sendrecv_replace")[0], 5);
    EXPECT_EQ(calls[rank].at("calls").at("MPI_Barrier")[0], 2);
  }
  // Rank 1 sleeps while rank 0 waits for it.
  EXPECT_GT(calls[0].at("calls").at("MPI_Barrier")[1], ranks[0].at("outside_mpi_ns"));
  EXPECT_GT(ranks[1].at("outside_mpi_ns"), ranks[0].at("outside_mpi_ns"));
  EXPECT_GT(ranks[1].at("voluntary_switches"), 0);
  EXPECT_EQ(ranks[0].at("wait_ns"), ranks[0].at("mpi_ns"));
}

TEST_P(Runtime, ALongWaitAmongCallsTooManyToTimeIsCaught) {
  ASSERT_THAT(profile(2, "endings busy_then_late"), Succeeds());
  EXPECT_EQ(records("calls").at(0).at("calls").at("MPI_Barrier")[0], 200002);
  const auto ranks = records("rank");
  EXPECT_GT(ranks.at(0).at("mpi_ns"), ranks.at(0).at("outside_mpi_ns"));
  EXPECT_GT(ranks.at(1).at("outside_mpi_ns"), ranks.at(0).at("outside_mpi_ns"));
}

TEST_P(Runtime, TheJobsStatusIsPassedOn) {
  EXPECT_EQ(profile(2, "endings status").status, 5);
  EXPECT_EQ(pairs("p2p"), five_each_way);
}

TEST_P(Runtime, WorksByHandWithOneVariable) {
  const Result result = run(fmt::format("{} env LD_PRELOAD={} RANKFIT_OUTPUT=mine {} wander",
                                        mpi().launcher(2), mpi().runtime(), mpi().program("endings")));
  EXPECT_THAT(result, Succeeds());
  EXPECT_THAT(files(), ElementsAre("mine"));
  EXPECT_EQ(pairs("p2p", "mine"), five_each_way);
}

TEST_P(Runtime, AnUnwritablePlaceCostsOneWarningAndNotTheJob) {
  const Result result = run(fmt::format("{} env LD_PRELOAD={} RANKFIT_OUTPUT=missing/p {} none",
                                        mpi().launcher(2), mpi().runtime(), mpi().program("endings")));
  EXPECT_THAT(result, Succeeds());
  EXPECT_THAT(result.err, testing::MatchesRegex("rankfit: warning: cannot write the profile [^\n]*\n"));
}

TEST_P(Runtime, SeveralProgramsOnOneLineAreAllSeen) {
  EXPECT_EQ(traffic_of("endings none : -n 1 " + mpi().program("endings") + " none", "p2p", 1), five_each_way);
}

TEST_P(Runtime, ExportsLittleAndNeedsNoCppLibrary) {
  const std::string libc = "$(gcc -print-file-name=libc.so.6)";
  const auto exports = [](const std::string& file) {
    return "<(nm -D --defined-only " + file + " | cut -d' ' -f3 | cut -d@ -f1 | sort -u)";
  };
  // All else replaces a function of MPI or of the C library. The two of C23 came with glibc 2.38.
  EXPECT_EQ(output_of("export LC_ALL=C; comm -23 " + exports(mpi().runtime()) + " " + exports(libc) +
                      " | grep -vE '^(P?MPI[XR]?_|__isoc23_)'"),
            "__asan_default_options\nrankfit_nccl_sink_1\nrankfit_redirections_1\n");
  EXPECT_THAT(run("ldd " + mpi().runtime()).out,
              AllOf(HasSubstr("libc.so"), Not(HasSubstr("libstdc++")), Not(HasSubstr("libmpi"))));
}

TEST_P(Runtime, OneOfAnotherAbiStandsAsideAndSaysSo) {
  const auto other = std::ranges::find(mpis(), !mpi().is_open_mpi(), &Mpi::is_open_mpi);
  SKIP_UNLESS(other != mpis().end(), "needs both Open MPI and MPICH");
  const Result result = run(fmt::format("{} env LD_PRELOAD={} RANKFIT_OUTPUT=p {} regular", mpi().launcher(3),
                                        other->runtime(), mpi().program("collectives")));
  EXPECT_THAT(result, Succeeds());
  EXPECT_THAT(result.err, testing::MatchesRegex(
                              "rankfit: warning: no profile, as the preloaded runtime does not fit[^\n]*\n"));
  EXPECT_THAT(files(), IsEmpty());
}

TEST_P(Runtime, CallsOfMpiFourAreCountedWhereTheLibraryHasThem) {
  struct Case {
    std::string name;
    bool is_available;
    Pairs expected;
  };
  const bool has_version_4 = mpi().name != "openmpi4";
  for (const Case& test : {Case{"large_counts", !mpi().is_open_mpi(), {{{0, 1}, {12 + 40, 3}}}},
                           Case{"partitioned", has_version_4, {{{0, 1}, {240, 3}}}},
                           Case{"isendrecv", has_version_4, {{{0, 1}, {12, 2}}, {{1, 0}, {12, 2}}}},
                           Case{"persistent_collective", true, {{{0, 1}, {12, 3}}, {{1, 0}, {12, 3}}}},
                           Case{"session", has_version_4, {{{0, 1}, {24, 1}}}}}) {
    if (!test.is_available) continue;
    EXPECT_EQ(traffic_of("newer_calls " + test.name, "all", 2), test.expected) << test.name;
    EXPECT_EQ(records("header").at(0).at("complete"), true) << test.name;
  }
}

TEST_P(Runtime, AMessageMayHaveMoreThanFourGigabytes) {
  profile(2, "newer_calls large_message");
  EXPECT_EQ(bytes(0, 1), 5'120'000'000);
}

TEST_P(Runtime, ALauncherThatPassesNothingOnStillPassesThePreload) {
  const std::string options =
      mpi().is_open_mpi() ? " -x LD_PRELOAD=libm.so.6 "
                          : " -genvlist LD_LIBRARY_PATH,I_MPI_ROOT,I_MPI_FABRICS -genv LD_PRELOAD libm.so.6 ";
  write("wrapper", "#!/bin/sh\necho $LD_PRELOAD\nls >/dev/null\n\"$@\"\n");
  const Result result = run("chmod +x wrapper; rankfit profile -- " + mpi().launcher(2) + options +
                            "./wrapper " + mpi().program("endings") + " none");
  EXPECT_THAT(result.out, HasSubstr("librankfit-" + mpi().built_as + ".so:libm.so.6")) << result;
  EXPECT_EQ(pairs("p2p"), five_each_way);
}

TEST_P(Runtime, OfSeveralLaunchesInAScriptTheLongestIsKept) {
  const std::string launch = mpi().launcher(2) + " " + mpi().program("endings");
  ASSERT_THAT(run("rankfit profile -- sh " +
                  write("job", launch + " none\n" + launch + " late\n" + launch + " none\n")),
              Succeeds());
  EXPECT_EQ(records("job").at(0).at("program")[1], "late");
  EXPECT_EQ(pairs("p2p"), five_each_way);
  EXPECT_THAT(run("rankfit map rankfit.profile --hierarchy 2").err,
              HasSubstr("not recorded: shorter MPI runs of the same command (2)"));
}

using Spawning = MpiSandbox;

TEST_F(Spawning, IsNamedAsUnrecorded) {
  SKIP_UNLESS(system_open_mpi(), "needs Debian's Open MPI");
  ASSERT_THAT(run("rankfit profile -- " + system_open_mpi()->tool("mpiexec") +
                  " --oversubscribe --mca btl self,tcp --mca btl_tcp_if_include lo -n 2 " +
                  system_open_mpi()->program("newer_calls") + " spawn"),
              Succeeds());
  EXPECT_EQ(records("rank").size(), 2);
  EXPECT_THAT(pairs("p2p"), IsEmpty());
  EXPECT_THAT(run("rankfit map rankfit.profile --hierarchy 2").err,
              HasSubstr("not recorded: traffic with spawned"));
}

}  // namespace
}  // namespace rankfit::test
