#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "tests/support/testbed.hpp"

namespace rankfit::test {
namespace {

/// Two hosts with two packages of two cores. Core i has the CPUs i and i + 4.
class LayoutsOnCluster : public Testbed {
 protected:
  void SetUp() override {
    bring_up("2 --node 'package:2 numa:1 core:2 pu:2(indexes=0,4,1,5,2,6,3,7)'");
    if (system_open_mpi()) run("cp " + system_open_mpi()->program("hybrid") + " app");
    // OpenMP's runtime finds the cores in /sys, which the testbed leaves real.
    run("for cpu in {0..7}; do mkdir -p cpu/cpu$cpu/topology; "
        "echo 0-7 >cpu/cpu$cpu/topology/core_siblings_list; "
        "echo $((cpu % 4)),$((cpu % 4 + 4)) >cpu/cpu$cpu/topology/thread_siblings_list; done; echo 0-7 | tee "
        "cpu/possible >cpu/online");
    write("with-cores",
          "#!/bin/sh\nexec unshare --mount sh -c 'mount --bind cpu /sys/devices/system/cpu && exec \"$@\"' "
          "sh \"$@\"\n");
    run("chmod +x with-cores");
  }

  nlohmann::json tuned(const std::string& command) const {
    const Result result = on_node0(command + " </dev/null");
    EXPECT_THAT(result, Succeeds());
    return nlohmann::json::parse(result.out);
  }

  /// The program's steps stand for its time, so that all layouts are equal, and the search tries all those
  /// around the typed one. The lines have the ranks of a node as $N.
  void expect_threads_where_tune_says(const std::string& prefix, const std::string& line) const {
    std::set<std::string> checked;
    for (const int per_node : {2, 4}) {
      const nlohmann::json result =
          tuned(fmt::format("N={}; OMP_NUM_THREADS=1 {} rankfit tune --json --runs 1 --min-nodes 1 --timer "
                            "'steps (.*)' --logs logs -- {} 1",
                            per_node, prefix, line));
      EXPECT_THAT(result.at("notes").dump(), Not(HasSubstr("otherwise than asked")));
      for (const nlohmann::json& layout : result.at("layouts")) {
        SCOPED_TRACE(layout.dump());
        std::string name = layout.at("name");
        EXPECT_THAT(layout.at("result"), Not(HasSubstr("failed")));
        if (name == "as typed" || layout.at("seconds").empty()) continue;
        checked.insert(name);
        std::ranges::replace(name, ' ', '-');
        expect_layout(layout, read("logs/" + name + ".1.log"));
      }
    }
    for (const char* kind : {"1x4", "SMT", "spread", "on 1 node"})
      EXPECT_THAT(checked, testing::Contains(HasSubstr(kind)));
  }

  static void expect_layout(const nlohmann::json& layout, const std::string& output) {
    const std::uint32_t per_node = layout.at("ranks_per_node");
    const std::uint32_t threads = layout.at("threads");
    const bool uses_siblings = layout.at("hardware_threads");
    const std::uint32_t width = layout.at("spread") ? (uses_siblings ? 8 : 4) / per_node : threads;
    std::set<std::pair<std::string_view, std::uint32_t>> taken;  // cores, or hardware threads
    std::uint32_t count = 0;
    for (const std::string_view line : words(output, "\n")) {
      if (!line.starts_with("thread ")) continue;
      ++count;
      const std::vector<std::string_view> fields = words(line);
      const auto rank = static_cast<std::uint32_t>(parse_digits(fields[1]).value());
      EXPECT_EQ(fields[3], fmt::format("node{}", rank / per_node));
      const std::vector<std::uint32_t> told =
          parse_ranges(layout.at("cpus").at(rank % per_node).get<std::string>(), 8, "CPU", {});
      std::set<std::uint32_t> units;
      for (const std::uint32_t cpu : parse_ranges(fields[4], 8, "CPU", {})) {
        EXPECT_THAT(told, testing::Contains(cpu)) << line;
        units.insert(uses_siblings ? 2 * (cpu % 4) + cpu / 4 : cpu % 4);
      }
      for (const std::uint32_t unit : units) {
        EXPECT_EQ(unit / width, rank % per_node) << line;
        EXPECT_TRUE(taken.emplace(fields[3], unit).second) << line;
      }
    }
    EXPECT_EQ(count, layout.at("ranks").get<std::uint32_t>() * threads);
  }
};

TEST_F(LayoutsOnCluster, Slurm) {
  SKIP_UNLESS(has_program("srun"), "needs Slurm");
  ASSERT_THAT(cluster("slurm"), Succeeds());
  expect_threads_where_tune_says("salloc -Q -N 2 --ntasks-per-node=$N --exclusive",
                                 "srun ./with-cores ./app");
}

TEST_F(LayoutsOnCluster, OpenMpi) {
  expect_threads_where_tune_says(
      "", "mpirun -x OMP_NUM_THREADS=1 -H node0:$N,node1:$N --map-by node ./with-cores ./app");
}

TEST_F(LayoutsOnCluster, OpenMpi5) {
  const auto mpi = std::ranges::find(mpis(), "openmpi5", &Mpi::name);
  SKIP_UNLESS(mpi != mpis().end(), "needs Open MPI 5");
  expect_threads_where_tune_says(
      "PRTE_MCA_plm_ssh_agent=/run/testbed/bin/agent OMPI_MCA_btl=self,sm,tcp OMPI_MCA_pml=ob1",
      mpi->tool("mpirun") + " -H node0:$N,node1:$N ./with-cores " + mpi->program("hybrid"));
}

TEST_F(LayoutsOnCluster, Hydra) {
  const auto mpich = std::ranges::find(mpis(), "mpich4", &Mpi::name);
  SKIP_UNLESS(mpich != mpis().end(), "needs MPICH");
  expect_threads_where_tune_says(
      "", "mpiexec.mpich -hosts node0:$N,node1:$N -n $((2 * N)) ./with-cores " + mpich->program("hybrid"));
}

TEST_F(LayoutsOnCluster, HybridGromacsIsTuned) {
  SKIP_UNLESS(has_program("gmx_mpi"), "needs Debian's gromacs");
  write("water.top",
        "#include \"oplsaa.ff/forcefield.itp\"\n#include \"oplsaa.ff/spc.itp\"\n[ system ]\nwater\n[ "
        "molecules ]\n");
  write("run.mdp", "nsteps = 10\ncoulombtype = PME\nrcoulomb = 0.9\nrvdw = 0.9\n");
  ASSERT_THAT(run("gmx solvate -cs -box 3 -p water.top -o water.gro && gmx grompp -f run.mdp -c water.gro -p "
                  "water.top"),
              Succeeds());
  const nlohmann::json result = tuned(
      "rankfit tune --json --runs 1 --timer 'Time: +\\S+ +(\\S+)' -- mpirun --hostfile hosts -x "
      "OMP_WAIT_POLICY=passive "
      "gmx_mpi mdrun -nobackup -pin off -ntomp {threads}");
  const auto is_timed_hybrid = [](const nlohmann::json& layout) {
    return layout.at("threads") > 1 && !layout.at("seconds").empty();
  };
  EXPECT_TRUE(std::ranges::any_of(result.at("layouts"), is_timed_hybrid)) << result;
  const nlohmann::json& best = result.at("best");
  const Result again =
      on_node0("OMP_WAIT_POLICY=passive; export OMP_WAIT_POLICY; " + best.at("launch").get<std::string>());
  EXPECT_THAT(again.err,
              AllOf(HasSubstr(fmt::format("Using {} MPI process", best.at("ranks").get<int>())),
                    HasSubstr(fmt::format("Using {} OpenMP thread", best.at("threads").get<int>()))));
}

TEST_F(LayoutsOnCluster, AnOrderThatWinsComesWithItsProfile) {
  ASSERT_THAT(cluster("shape 20mbit"), Succeeds());
  write("four", "#!/bin/sh\n[ $OMPI_COMM_WORLD_SIZE = 4 ] && exec \"$@\"\n");
  const nlohmann::json result =
      tuned("chmod +x four; rankfit tune --json --runs 3 -- mpirun -H node0:2,node1:2 ./four " +
            system_open_mpi()->program("pattern") + " partner=2 bytes=60000");
  ASSERT_THAT(result.at("script"), HasSubstr("/pattern-4.tuned.profile -- ")) << result;
  EXPECT_THAT(on_node0(result.at("script")).err, HasSubstr("rankfit: mapped 4 ranks"));
}

/// The ranks of a host are stacked here, as only a process's first thread has emulated CPUs.
TEST_F(LayoutsOnCluster, SlurmsRanksAreMendedUnlessAnotherStepRuns) {
  SKIP_UNLESS(has_program("srun"), "needs Slurm");
  ASSERT_THAT(cluster("slurm"), Succeeds());
  write("script",
        "job() { rankfit run $2 -- srun -c 2 --cpu-bind=map_cpu:0,0 ./app 400 >$1.out 2>$1.err; }\n"
        "export OMP_NUM_THREADS=1\njob first\njob second --verify\n"
        "srun -N 1 -n 1 -c 1 --exact sh -c 'touch started; until [ -e ended ]; do sleep 0.1; done' &\n"
        "until [ -e started ]; do sleep 0.1; done\njob third --force\ntouch ended; wait\n");
  ASSERT_THAT(on_node0("salloc -Q -N 2 -n 4 --exclusive bash script </dev/null"), Succeeds());
  EXPECT_THAT(read("second.err"), AllOf(HasSubstr("mended the binding"), HasSubstr("srun --cpus-per-task=1"),
                                        HasSubstr("verified: all 4")));
  EXPECT_EQ(output_of("grep ^thread second.out | sort | cut -d' ' -f4-"),
            "node0 0,4\nnode0 2,6\nnode1 0,4\nnode1 2,6\n");
  EXPECT_THAT(read("third.err"), HasSubstr("the binding stays as typed: another step of the job is running"));
}

}  // namespace
}  // namespace rankfit::test
