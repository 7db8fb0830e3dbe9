#include "tests/support/real_cores.hpp"

namespace rankfit::test {
namespace {

class MendedRuns : public RealCores {
 protected:
  void SetUp() override {
    RealCores::SetUp();
    if (IsSkipped() || HasFatalFailure()) return;
    SKIP_UNLESS(output_of("hwloc-calc --number-of pu core:0") == "1\n",
                "needs cores with one hardware thread");
  }

  /// Open MPI binds a single rank to one core.
  Result stacked(const std::string& before = "", const std::string& flags = "") const {
    return script(before + " OMP_NUM_THREADS=2 rankfit run " + flags + " -- $mpirun -n 1 ./app 200");
  }
};

MATCHER(IsMended, "succeeds, and says that its binding was mended") {
  return arg.status == 0 && arg.err.starts_with("rankfit: mended the binding");
}

TEST_F(MendedRuns, StackedThreadsAreWarnedOfAndThenGetTheirCores) {
  const Result first = stacked();
  EXPECT_THAT(first.err, HasSubstr("OMP_NUM_THREADS asks for 2 threads, and rank 0 is bound to 1 CPU;"));
  EXPECT_EQ(cpus_used(first), 1U);
  const Result second = stacked("", "--verify --strict");
  ASSERT_THAT(second, IsMended());
  EXPECT_THAT(second.err,
              AllOf(HasSubstr("--map-by slot:PE=2 --bind-to core"), HasSubstr("as typed, by 1 earlier run"),
                    HasSubstr("verified"), Not(HasSubstr("warning"))));
  EXPECT_EQ(cpus_used(second), 2U);
  EXPECT_EQ(output_of("rankfit history --json | grep -o '\"action\": *\"[a-z]*' | cut -d'\"' -f4"),
            "recorded\nmapped\n");

  EXPECT_EQ(cpus_used(stacked("", "--keep-binding")), 1U);
  const Result own = script("OMP_NUM_THREADS=2 rankfit run -- $mpirun -n 1 --map-by slot:PE=2 ./app 200");
  EXPECT_THAT(own.err, AllOf(Not(HasSubstr("binding")), Not(HasSubstr("as typed, by"))))
      << "the user has mended it";
}

TEST_F(MendedRuns, ManyMendedRunsDoNotPushOutTheRunAsTyped) {
  const Result result = script(
      "for i in {1..20}; do OMP_NUM_THREADS=2 rankfit run --force -- $mpirun -n 1 ./app 100; done 2>&1 | "
      "grep -c '^rankfit: mended'");
  EXPECT_EQ(result.out, "19\n");
}

TEST_F(MendedRuns, ASoundBindingIsLeftAlone) {
  for (const char* line : {"OMP_NUM_THREADS=2 rankfit run -- $mpirun -n 1 --bind-to none ./app 100",
                           "OMP_NUM_THREADS=1 rankfit run -- $mpirun -n 1 ./app 101"}) {
    const Result twice = script(fmt::format("{0}; {0}", line));
    EXPECT_THAT(twice, Succeeds());
    EXPECT_THAT(twice.err, AllOf(Not(HasSubstr("binding")), Not(HasSubstr("warning"))));
  }
}

TEST_F(MendedRuns, ABusyMachineHidesNothingAndAnotherJobKeepsItsCore) {
  const auto beside = [&](const std::string& cpus) {
    return stacked(fmt::format(
        "for cpu in {}; do taskset -c $cpu sh -c 'while :; do :; done' & done; trap 'kill $(jobs -p)' EXIT;",
        cpus));
  };
  EXPECT_THAT(beside("$A $A $A").err, HasSubstr("took turns"));
  const Result kept = beside("$B");
  EXPECT_THAT(kept.err, HasSubstr("the binding stays as typed: the job has no idle cores"));
  EXPECT_EQ(cpus_used(kept), 1U);
  EXPECT_EQ(cpus_used(stacked("taskset -pc $A $$ >/dev/null;", "--force")), 1U);
  EXPECT_EQ(cpus_used(stacked("echo $HOSTNAME >nodes; PBS_JOBID=1 PBS_NODEFILE=nodes", "--force")), 1U);
  EXPECT_THAT(stacked("", "--force"), IsMended());
}

TEST_F(MendedRuns, RanksAndBoundThreadsOnOneCpuAreMendedToo) {
  write("ranks", "rank 0=localhost slot=0\nrank 1=localhost slot=0\n");
  for (const char* line :
       {"rankfit run -- $mpirun -n 2 --rankfile ranks ./app 200",
        "OMP_NUM_THREADS=1 OMP_PROC_BIND=true rankfit run -- $mpirun -n 2 --bind-to none ./app 201",
        "OMP_NUM_THREADS=2 GOMP_CPU_AFFINITY=$A rankfit run -- $mpirun -n 1 --bind-to none ./app 202"}) {
    SCOPED_TRACE(line);
    EXPECT_EQ(cpus_used(script(line)), 1U);
    const Result second = script(line);
    EXPECT_THAT(second, IsMended());
    EXPECT_EQ(cpus_used(second), 2U);
  }
}

TEST_F(MendedRuns, OpenMpKeepsItsNumberOfThreadsWhereOtherThreadsAreMended) {
  SKIP_UNLESS(run("/usr/bin/python3 -c 'import mpi4py'").status == 0, "needs mpi4py");
  write("hash.py",
        "from mpi4py import MPI\nimport hashlib, os, threading\n"
        "workers = [threading.Thread(target=hashlib.pbkdf2_hmac, args=('sha512', b'', b'', 2_000_000)) for _ "
        "in 'ab']\n"
        "for step in threading.Thread.start, threading.Thread.join: list(map(step, workers))\n"
        "print(len(os.sched_getaffinity(0)), os.getenv('OMP_NUM_THREADS'))\n");
  const std::string line = "unset OMP_NUM_THREADS; rankfit run -- $mpirun -n 1 /usr/bin/python3 hash.py";
  EXPECT_EQ(script(line).out, "1 None\n");
  EXPECT_EQ(script(line).out, "2 1\n");
}

TEST_F(MendedRuns, ABinderOfTheUsersHasTheLastWord) {
  const std::string start = "OMP_NUM_THREADS=2 rankfit run -- $mpirun -n 1 ";
  EXPECT_THAT(script("for i in 1 2; do " + start + "taskset -c $A ./app 200; done").err,
              HasSubstr("'taskset' binds the ranks"));
  write("pin", "#!/bin/sh\nexec taskset -c \"$@\"\n");
  EXPECT_THAT(script("chmod +x pin; for i in 1 2 3 4; do " + start + "./pin $A ./app 400; done").err,
              HasSubstr("a wrapper or the program has undone a wider one"));
}

TEST_F(MendedRuns, AProfileOfTheUsersGetsAWarning) {
  ASSERT_THAT(script("OMP_NUM_THREADS=2 rankfit profile -o own.profile -- $mpirun -n 1 ./app 200"),
              Succeeds());
  EXPECT_THAT(stacked("", "own.profile").err, HasSubstr("leave the profile out, or give each rank 2 cores"));
  const Result serial = script("OMP_NUM_THREADS=1 rankfit run own.profile -- $mpirun -n 1 ./app 200");
  EXPECT_THAT(serial.err, Not(HasSubstr("binding")));
}

TEST_F(MendedRuns, AChangeThatDoesNotPayIsUndone) {
  write("shy", "#!/bin/sh\n[ $(env -u OMP_NUM_THREADS nproc) = 1 ] || sleep 4\nexec \"$@\"\n");
  const std::string line = "chmod +x shy; OMP_NUM_THREADS=2 rankfit run -- $mpirun -n 1 ./shy ./app 200";
  ASSERT_THAT(script(line), Succeeds());
  EXPECT_THAT(script(line), IsMended());
  const Result third = script(line);
  EXPECT_THAT(third.err, HasSubstr("the binding stays as typed: a wider binding took"));
  EXPECT_EQ(cpus_used(third), 1U);
}

}  // namespace
}  // namespace rankfit::test
