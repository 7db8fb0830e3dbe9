#include <fmt/format.h>

#include <csignal>

#include "tests/support/mpi.hpp"

namespace rankfit::test {
namespace {

class Survival : public EachMpi {
 protected:
  static std::string job(const std::string& arguments) {
    return mpi().launcher(2) + " " + mpi().program("endings") + " " + arguments;
  }

  void expect_partial_profile_with_all_of_rank_1() const {
    EXPECT_THAT(files(), ElementsAre("rankfit.profile"));
    EXPECT_EQ(records("header").at(0).at("complete"), false);
    EXPECT_EQ(pairs("p2p")[std::pair(1, 0)], (std::pair<std::uint64_t, std::uint64_t>(40, 5)));
    const Result mapped = run("rankfit map rankfit.profile --hierarchy 2");
    EXPECT_THAT(mapped, Succeeds());
    EXPECT_THAT(mapped.err, HasSubstr("the profile is partial"));
  }

  /// With snapshots too rare to help.
  void check_death(const std::string& death) const {
    SCOPED_TRACE(death);
    const Result result =
        run("ulimit -c 0 -s 8192; rm -f rankfit.profile; rankfit profile --snapshot-interval 1000 -- " +
            job(death));
    EXPECT_NE(result.status, 0);
    expect_partial_profile_with_all_of_rank_1();
  }
};
FOR_EACH_MPI(Survival);

TEST_P(Survival, MpiAbort) {
  check_death("mpi_abort");
  // Intel's launcher dies of SIGPIPE in about one abort of forty, with or without rankfit.
  const auto status_of = [&](const std::string& line) {
    int status = run(line).status;
    for (int tries = 1; tries < 4 && status == 128 + SIGPIPE; ++tries) status = run(line).status;
    return status;
  };
  EXPECT_EQ(status_of("rankfit profile -- " + job("mpi_abort")), status_of(job("mpi_abort")));
}

TEST_P(Survival, AFatalMpiError) { check_death("mpi_error"); }

TEST_P(Survival, ExitWithoutFinalize) {
  check_death("exit");
  check_death("quick_exit");
  check_death("_exit");
}

TEST_P(Survival, Crashes) {
  for (const char* crash : {"abort", "segv", "overflow"}) check_death(crash);
}

TEST_P(Survival, Sigterm) {
  check_death("term");
  check_death("handled_term");
  check_death("ppoll");
  check_death("realtime");
}

TEST_P(Survival, SigkillLosesNothingThatASnapshotHad) {
  EXPECT_NE(profile(2, "endings kill", "--snapshot-interval 0.05").status, 0);
  expect_partial_profile_with_all_of_rank_1();
  EXPECT_THAT(run("rankfit evaluate rankfit.profile --hierarchy 2").err, HasSubstr("of 2 ranks were killed"));
}

TEST_P(Survival, TheJobCannotTellThatItsSignalsAreWatched) {
  EXPECT_THAT(profile(2, "endings handlers"), Succeeds());
  EXPECT_EQ(records("header").at(0).at("complete"), true);
}

TEST_P(Survival, SnapshotsTakeNoDescriptorFromTheJob) {
  EXPECT_THAT(profile(2, "endings descriptors", "--snapshot-interval 0.01"), Succeeds());
}

TEST_P(Survival, APcontrolWithoutItsNameIsHarmless) {
  EXPECT_THAT(profile(2, "endings plain_pcontrol", "--pcontrol-names"), Succeeds());
  EXPECT_THAT(records("phase"), IsEmpty());
}

TEST_P(Survival, APartialProfileDoesNotReplaceAnEarlierOne) {
  ASSERT_THAT(profile(2, "endings none"), Succeeds());
  const std::string earlier = read("rankfit.profile");
  EXPECT_THAT(profile(2, "endings mpi_abort").err, HasSubstr("the earlier rankfit.profile is kept"));
  EXPECT_EQ(read("rankfit.profile"), earlier);
  EXPECT_THAT(files(), ElementsAre("rankfit.profile", "rankfit.profile.partial"));
}

TEST_P(Survival, WhatAKilledProfilerLeftCanBeAssembled) {
  // The launcher is rankfit's child, and ends the ranks when it is told to.
  write("../script", "rankfit profile --snapshot-interval 0.05 -- " + job("hang") + R"( &
      until [ -e hanging ] && grep -qs Barrier rankfit.profile.parts-*/*.2.1.part; do sleep 0.05; done
      read -r launcher _ </proc/$!/task/$!/children; kill -KILL $!; kill $launcher; rm hanging
      while grep -qs ') [^Z]' /proc/$launcher/stat; do sleep 0.05; done)");
  run("bash ../script");
  ASSERT_THAT(files(), ElementsAre(testing::StartsWith("rankfit.profile.parts-")));
  EXPECT_THAT(run("rankfit assemble rankfit.profile.parts-*"), Succeeds());
  expect_partial_profile_with_all_of_rank_1();
  EXPECT_THAT(records("header").at(0).at("launch").get<std::vector<std::string>>(),
              testing::Contains("hang"));
  EXPECT_THAT(run("rankfit assemble . -o p"), IsRefusedWith("no rank has left a record"));
}

TEST_P(Survival, AFolderThatVanishesCostsOneWarningAndNotTheJob) {
  write("rankfit.profile", "earlier");
  const Result result = profile(2, "endings shell 'mv $RANKFIT_PARTS ../gone'");
  EXPECT_THAT(result, Succeeds());
  EXPECT_THAT(result.err, testing::MatchesRegex("rankfit: warning: cannot write the profile [^\n]*\n"));
  EXPECT_EQ(read("rankfit.profile"), "earlier");
}

TEST_P(Survival, AFullDiskCostsOneWarningAndNotTheJob) {
  SKIP_UNLESS(run("unshare --mount true").status == 0, "needs root, to mount a small disk");
  write("script",
        "mkdir disk && mount -t tmpfs -o size=1m disk disk && echo earlier >disk/p && rankfit profile -o "
        "disk/p -- " +
            job("shell 'cat /dev/zero >disk/ballast 2>/dev/null; true'") + " && cat disk/p");
  const Result result = run("unshare --mount sh script");
  EXPECT_EQ(result.out, "earlier\n");
  EXPECT_THAT(result.err, testing::MatchesRegex("rankfit: warning: [^\n]*No space left[^\n]*\n"));
}

}  // namespace
}  // namespace rankfit::test
