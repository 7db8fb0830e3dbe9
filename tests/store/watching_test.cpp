#include "tests/support/stored_jobs.hpp"

namespace rankfit::test {
namespace {

using Evidence = StoredJobs;

TEST_F(Evidence, AFailedJobIsNone) {
  const Result failed = script("PATTERN=status=1 job ./app");
  EXPECT_THAT(failed, testing::FieldsAre(1, "", HasSubstr("not kept as a profile: the job failed")));
  EXPECT_THAT(script("job ./app"), IsRecordedSince("this job is new"));
  EXPECT_EQ(script("PATTERN=status=1 job ./app").status, 1);
  EXPECT_THAT(script("job ./app"), IsMapped());
  EXPECT_EQ(history().at("runs").at(0).at("exit_status"), 1);
}

TEST_F(Evidence, NorIsOneThatEndedInItsStartUp) {
  EXPECT_THAT(script("PATTERN=steps=0 job ./app").err, HasSubstr("it is nothing to map by"));
  EXPECT_THAT(script("job ./app"), IsRecordedSince("no more than a start-up takes"));
  EXPECT_THAT(script("PATTERN=steps=0 job ./app").err, HasSubstr("ended in its start-up, so "));
  EXPECT_THAT(script("job ./app"), IsMapped());
}

TEST_F(Evidence, NorOneThatWasStoppedEarly) {
  const Result stopped = script(
      "rankfit run -- srun -n 4 ./app write=up pause=50 steps=1000 & until [ -e up ]; do sleep 0.05; done; "
      "sleep 0.5; kill $!; wait $!");
  EXPECT_THAT(stopped.err, HasSubstr("not kept as a profile: the job was stopped"));
  EXPECT_EQ(run("ls $RANKFIT_STORE").out, "records\n");
}

TEST_F(Evidence, ADamagedProfileIsRecordedAnew) {
  script("job ./app");
  for (const std::string damage : {"truncate -s 500", "sed -i s/1310720/1310721/", "rm"}) {
    EXPECT_THAT(script(damage + " $RANKFIT_STORE/app-4.profile; job ./app"),
                IsRecordedSince("is damaged or gone"));
    EXPECT_THAT(script("job ./app"), IsMapped());
    if (!damage.starts_with("sed")) continue;
    // One that can still be read may be the user's own work, and stays.
    EXPECT_THAT(run("rm -r $RANKFIT_STORE/{app-4.2.profile,app-4.profile,records}"), Succeeds());
    script("job ./app");
  }
  EXPECT_EQ(run("ls $RANKFIT_STORE").out, "app-4.profile\nrecords\n");
  EXPECT_THAT(run("rankfit export $RANKFIT_STORE/app-4.profile"), Succeeds());
}

using Watching = StoredJobs;

TEST_F(Watching, OtherTrafficReplacesTheProfileAndAgainEndsTheMapping) {
  script("job ./app");
  EXPECT_THAT(script("PATTERN=partner=3 job ./app").err,
              HasSubstr("app-4.profile, so its profile replaces that one"));
  EXPECT_EQ((pairs("p2p", "$RANKFIT_STORE/app-4.profile")[{0, 3}].second), 20);
  EXPECT_THAT(script("PATTERN=partner=3 job ./app"), IsMapped());
  script("job ./app");
  EXPECT_THAT(script("FLAGS=--strict job ./app").err,
              HasSubstr("as typed: the traffic of this job changes with no change in its inputs"));
  EXPECT_THAT(script("job ./app 2>/dev/null; job ./app 2>/dev/null; job ./app"), IsMapped());
}

TEST_F(Watching, OtherTrafficInAMuchLongerMappedRunEndsTheMappingAtOnce) {
  script("job ./app");
  EXPECT_THAT(script("PATTERN=partner=3 MAPPED_DELAY=5 job ./app"), IsMapped());
  EXPECT_THAT(script("PATTERN=partner=3 job ./app").err,
              HasSubstr("as typed: the traffic of this job changes"));
}

TEST_F(Watching, ASearchIsDoneOnceAlsoIfItFindsNothing) {
  for (const std::string job : {"job ./app partner=2", "job ./app partner=1"}) {
    script(job);
    EXPECT_THAT(script(job).err, Not(HasSubstr("an earlier search")));
    EXPECT_THAT(script("SLURM_JOB_NODELIST=x,y " + job).err, HasSubstr("an earlier search"));
  }
  EXPECT_THAT(actions(), ElementsAre("recorded", "mapped", "mapped", "recorded", "as-typed", "as-typed"));
}

TEST_F(Watching, ALongerRunHasTheSameTraffic) {
  script("job ./app");
  EXPECT_THAT(script("PATTERN=steps=200 job ./app"),
              AllOf(IsMapped(), testing::Field(&Result::err, Not(HasSubstr("was not that")))));
}

TEST_F(Watching, AJobThatIsSlowerWhenMappedRunsAsTypedAgain) {
  script("for run in 1 2 3; do MAPPED_DELAY=4 job ./app; done");
  EXPECT_THAT(script("job ./app").err, HasSubstr("as typed: mapped runs of this job took "));
  EXPECT_THAT(actions(), ElementsAre("recorded", "mapped", "mapped", "as-typed"));
  const nlohmann::json figures = history();
  double lost_seconds = 0;
  for (const int mapped : {1, 2}) {
    const nlohmann::json& entry = figures.at("runs").at(mapped);
    lost_seconds += entry.at("seconds").get<double>() - entry.at("typed_seconds").get<double>();
  }
  EXPECT_GT(lost_seconds, 0);
  EXPECT_NEAR(figures.at("saved_node_hours"), -2 * lost_seconds / 3600, 1e-9) << "on two nodes";
  EXPECT_THAT(script("FLAGS=--force job ./app"), IsMapped());
}

TEST_F(Watching, ANamedProfileIsNeverReplacedAndIsUsedOnlyWhileThePartnersAreItsOwn) {
  script("STORE=p/ job ./app");
  const std::string before = read("p/app-4.profile");
  const Result other = script("STORE=p/app-4.profile job ./app partner=3");
  EXPECT_THAT(other, IsMapped());
  EXPECT_THAT(other.err, HasSubstr("warning: the traffic of this run was not that of "));
  EXPECT_THAT(script("STORE=p/app-4.profile job ./app partner=3").err,
              HasSubstr("had other partners than in "));
  script("STORE=p/app-4.profile FLAGS=--force job ./app partner=3");
  EXPECT_EQ(read("p/app-4.profile"), before);
  EXPECT_THAT(actions(), ElementsAre("mapped", "as-typed", "mapped"));
}

TEST_F(Watching, AReportOffersTheStoreInThePlaceOfItsProfile) {
  script("STORE=p/ job ./app");
  EXPECT_THAT(script("rankfit report p/app-4.profile --hosts a:2,b:2").out, HasSubstr("rankfit run p/ "));
}

TEST_F(Watching, ItCanBeSwitchedOff) {
  EXPECT_THAT(script("FLAGS=--no-watch job ./app").err,
              testing::StartsWith("rankfit: running the command as typed: this job is new"));
  EXPECT_THAT(script("job ./app 2>/dev/null; FLAGS=--no-watch job ./app"), IsMapped());
  EXPECT_THAT(actions(), ElementsAre("recorded"));
}

TEST_F(Watching, ARunWhoseRankfitWasKilledIsEnteredByTheNextOne) {
  script(
      "rankfit run -- srun -n 4 ./app write=up pause=50 steps=1000 & until [ -e up ]; do sleep 0.05; done; "
      "sleep 0.5; "
      "read -r launcher _ </proc/$!/task/$!/children; ranks=$(cat /proc/$launcher/task/*/children); kill "
      "-KILL $! $ranks; "
      "wait; sleep 0.5; job ./app");
  const nlohmann::json runs = history().at("runs");
  ASSERT_EQ(runs.size(), 2);
  EXPECT_TRUE(runs[0].at("exit_status").is_null());
  EXPECT_EQ(output_of("ls $RANKFIT_STORE/records/running"), "");
}

using RunHistory = StoredJobs;

TEST_F(RunHistory, TheSavingIsTheMeasuredOneAndAPredictionIsNone) {
  EXPECT_EQ(history().at("runs"), nlohmann::json::array());
  script("TYPED_DELAY=2 SLURM_JOB_ID=77 job ./app");
  EXPECT_EQ(history().at("saved_node_hours"), 0);
  script("job ./app");
  const nlohmann::json figures = history();
  const nlohmann::json& first = figures.at("runs").at(0);
  const nlohmann::json& second = figures.at("runs").at(1);
  const double typed = first.at("seconds").get<double>() - first.at("own_seconds").get<double>();
  EXPECT_EQ(first.at("job_id"), "77");
  EXPECT_GT(typed, 2);
  EXPECT_NEAR(second.at("typed_seconds"), typed, 1e-6);
  EXPECT_NEAR(figures.at("saved_node_hours"), 2 * (typed - second.at("seconds").get<double>()) / 3600, 1e-9);
  EXPECT_TRUE(second.at("predicted_speedup").is_null()) << "the totals of a stand-in give only a range";
  EXPECT_THAT(run("rankfit history").out,
              AllOf(HasSubstr(" 77 "), HasSubstr("the wall time of 1 mapped run,")));

  script("STORE=$RANKFIT_STORE/app-4.profile job ./app");
  EXPECT_EQ(history().at("saved_node_hours"), figures.at("saved_node_hours"));
  EXPECT_THAT(history().at("basis").get<std::string>(),
              HasSubstr("1 mapped run had no such run to compare with"));
  EXPECT_THAT(run("rankfit history gone"), IsRefusedWith("gone: cannot read this folder"));
}

}  // namespace
}  // namespace rankfit::test
