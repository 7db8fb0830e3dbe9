#include <fmt/format.h>

#include <map>
#include <set>

#include "tests/support/testbed.hpp"

namespace rankfit::test {
namespace {

constexpr int job_ranks = 6;

/// Four hosts under two leaves. Each has four cores, whose two CPUs are far apart in number.
class RunOnCluster : public Testbed {
 protected:
  void SetUp() override {
    bring_up("4 --leaves 2 --node 'package:2 numa:1 core:2 pu:2(indexes=0,4,2,6,1,5,3,7)'");
    write("turns", "node0:4\nnode1:4\nnode2:4\nnode3:4\n");
    // Three pairs that talk. No launcher deals them out so, nor can Hydra's host file.
    write("pairs.mtx",
          "%%MatrixMarket matrix coordinate integer general\n6 6 3\n1 4 1000\n2 6 1000\n3 5 1000\n");
  }

  /// Checks by what the ranks print after MPI_Init, as "rank host cpus", that partners share a host, and that
  /// each rank has whole cores of its own in one package.
  static void expect_placed(const Result& result, std::size_t cores, const std::string& what) {
    SCOPED_TRACE(what);
    ASSERT_THAT(result, Succeeds());
    EXPECT_THAT(result.err, HasSubstr("verified: all 6 ranks ran on their planned hosts and cores"));
    std::map<int, std::string> host_of;
    std::set<std::pair<std::string, std::uint32_t>> used;
    for (const std::string_view line : words(result.out, "\n")) {
      const auto fields = words(line);
      ASSERT_EQ(fields.size(), 3) << line;
      host_of[static_cast<int>(parse_digits(fields[0]).value())] = fields[1];
      const std::vector<std::uint32_t> cpus = parse_ranges(fields[2], 8, "CPU", {});
      ASSERT_EQ(cpus.size(), 2 * cores) << line;
      for (std::size_t i = 0; i < cores; ++i) {
        EXPECT_TRUE(cpus[i + cores] == cpus[i] + 4 && cpus[i] % 2 == cpus[0] % 2) << line;
        EXPECT_TRUE(used.emplace(fields[1], cpus[i]).second) << line;
      }
    }
    ASSERT_EQ(host_of.size(), job_ranks);
    EXPECT_TRUE(host_of[0] == host_of[3] && host_of[1] == host_of[5] && host_of[2] == host_of[4]) << result;
  }

  Result mapped(const std::string& line, const std::string& variables = "") const {
    return on_node0(variables + " rankfit run pairs.mtx --bind --verify --strict -- " + line);
  }

  /// Runs the line as a batch job, and returns what that printed.
  Result batch(const std::string& options, const std::string& line) const {
    // sbatch --wait looks for the end only every few seconds.
    write("job", "#!/bin/bash\n" + line + "\necho $? >status\n");
    on_node0("rm -f status; sbatch -Q -o job.out -e job.err " + options +
             " job && until [ -s status ]; do sleep 0.1; done");
    return {std::stoi(read("status")), read("job.out"), read("job.err")};
  }

  /// Builds the testbed's program for another library.
  std::string where_for(const std::string& prefix) const {
    EXPECT_THAT(run(fmt::format("cc {1} -I{0}/include -L{0}/lib -lmpi -Wl,-rpath,{0}/lib -o where-here",
                                shell_word(prefix), source_path("tests/testbed/where.c"))),
                Succeeds());
    return " ./where-here";
  }

  static std::optional<Mpi> mpi_named(const std::string& name) {
    const auto found = std::ranges::find(mpis(), name, &Mpi::name);
    return found == mpis().end() ? std::nullopt : std::optional(*found);
  }
};

TEST_F(RunOnCluster, OpenMpi4) {
  expect_placed(mapped("mpirun --hostfile hosts -n 6 where"), 1, "one core");
  expect_placed(mapped("mpirun --hostfile hosts -n 6 --map-by ppr:2:node:PE=2 where"), 2, "two cores");
  run("mkdir .openmpi; echo 'rmaps_base_mapping_policy = core' >.openmpi/mca-params.conf");
  const Result surveyed = mapped("mpirun -H node3:2,node1:2,node2:2 -x OMP_NUM_THREADS=2 where", "HOME=$PWD");
  expect_placed(surveyed, 2, "threads, on other hosts, with a policy in a file");
  EXPECT_THAT(surveyed.err, HasSubstr("node shape from the hosts themselves"));
  expect_placed(
      on_node0("rankfit run pairs.mtx --bind --verify --node 'package:2 numa:1 core:32' -- mpirun -H "
               "node3:2,node1:2,node2:2 where"),
      1, "a wrong node");
  expect_placed(on_node0("rankfit run pairs.mtx --bind --verify --hierarchy 32:2:3 -- mpirun -H "
                         "node3:2,node1:2,node2:2 where"),
                1, "a wrong hierarchy");
}

TEST_F(RunOnCluster, OpenMpi5) {
  const std::optional<Mpi> mpi = mpi_named("openmpi5");
  SKIP_UNLESS(mpi, "needs Open MPI 5");
  const std::string where = where_for(std::filesystem::path(mpi->compiler).parent_path().parent_path());
  const std::string variables =
      "PRTE_MCA_plm_ssh_agent=/run/testbed/bin/agent OMPI_MCA_btl=self,sm,tcp OMPI_MCA_pml=ob1";
  expect_placed(mapped(mpi->tool("mpirun") + " --hostfile hosts -n 6" + where, variables), 1, "one core");
  run("mkdir .prte; echo 'rmaps_default_mapping_policy = :oversubscribe' >.prte/mca-params.conf");
  expect_placed(mapped(mpi->tool("mpirun") + " --hostfile hosts -n 6 --map-by ppr:2:node:PE=2" + where,
                       variables + " HOME=$PWD"),
                2, "two cores, with a policy in a file");
}

TEST_F(RunOnCluster, Hydra) {
  const std::optional<Mpi> mpi = mpi_named("mpich4");
  SKIP_UNLESS(mpi && !newer_mpich().empty(), "needs Debian's MPICH and a newer one");
  for (const auto& [mpiexec, where] :
       {std::pair(mpi->tool("mpiexec"), std::string(" where.mpich")),
        {shell_word(newer_mpich() + "/bin/mpiexec"), where_for(newer_mpich())}}) {
    expect_placed(mapped(fmt::format("{} -f turns -ppn 2 -n 6{}", mpiexec, where)), 1, mpiexec);
    expect_placed(mapped(fmt::format("{} -hosts node2,node1,node3 -ppn 2 -bind-to core:2{}", mpiexec, where)),
                  2, mpiexec);
  }
  EXPECT_THAT(
      on_node0("rankfit run pairs.mtx --bind -- " + mpi->tool("mpiexec") + " -f <(cat turns) -n 6 hostname"),
      testing::FieldsAre(0, HasSubstr("node1"), HasSubstr("not a plain file")));
  // Where the hosts take turns, Hydra binds by itself.
  write("pairs.mtx", "%%MatrixMarket matrix coordinate integer general\n4 4 2\n1 3 1000\n2 4 1000\n");
  const Result native = on_node0("rankfit run pairs.mtx --bind -- " + mpi->tool("mpiexec") +
                                 " -f turns -ppn 2 -n 4 where.mpich | cut -d' ' -f2- | sort");
  EXPECT_EQ(native.out, "node0 0,4\nnode0 1,5\nnode1 0,4\nnode1 1,5\n") << native;
}

TEST_F(RunOnCluster, RenumberedRanksShareMemoryAndEndAsTheyWould) {
  const std::optional<Mpi> mpi = mpi_named("mpich4");
  SKIP_UNLESS(mpi, "needs Debian's MPICH");
  const std::string launch = mpi->tool("mpiexec") + " -f turns -ppn 2 -n 6 " + mpi->program("neighbours");
  for (const std::string start :
       {"rankfit run pairs.mtx --strict -- ", "rankfit run pairs.mtx --strict --via launcher -- "}) {
    EXPECT_EQ(on_node0(start + launch + " | sort").out, "0 3\n1 5\n2 4\n3 0\n4 2\n5 1\n") << start;
    EXPECT_EQ(on_node0(start + launch + " 7").status, 7) << start;
  }
}

TEST_F(RunOnCluster, IntelMpi) {
  const std::optional<Mpi> mpi = mpi_named("intel");
  SKIP_UNLESS(mpi, "needs Intel MPI");
  const std::string variables = fmt::format(
      "LD_LIBRARY_PATH={0}:{1}/lib I_MPI_ROOT={1} FI_PROVIDER_PATH={1}/lib FI_PROVIDER=tcp "
      "I_MPI_HYDRA_BOOTSTRAP=ssh "
      "I_MPI_HYDRA_BOOTSTRAP_EXEC=/run/testbed/bin/agent",
      build_path("tests/intel"), shell_word(mpi->runtime_prefix));
  const std::string line =
      shell_word(mpi->runtime_prefix + "/bin/mpiexec") + " -f turns -ppn 2 -n 6 where.mpich";
  expect_placed(mapped(line, variables), 1, "one core");
  expect_placed(mapped(line, variables + " I_MPI_PIN_DOMAIN=omp OMP_NUM_THREADS=2"), 2, "two cores");
}

TEST_F(RunOnCluster, SlurmOnScatteredAndSharedNodes) {
  SKIP_UNLESS(has_program("srun"), "needs Slurm");
  ASSERT_THAT(cluster("slurm"), Succeeds());
  const std::string scattered = "-N 3 -w node0,node2,node3 ";
  const std::string start = "rankfit run pairs.mtx --bind --verify --strict -- ";
  const Result whole = batch(scattered + "--exclusive", start + "srun -n 6 where");
  expect_placed(whole, 1, "one core");
  EXPECT_THAT(whole.err, HasSubstr("node shape from this host; network from scontrol show topology"));
  expect_placed(batch(scattered + "--exclusive", start + "srun -n 6 -c 4 where"), 2, "two cores");
  expect_placed(batch(scattered + "--exclusive", start + "srun -n 6 -c 2 where"), 1, "half of each node");

  // Another job holds a core of one node, so the shares differ.
  ASSERT_THAT(on_node0("sbatch -Q -w node2 -n 1 -o /dev/null --wrap 'touch held; sleep 100'; until [ -e held "
                       "]; do sleep 0.1; done"),
              Succeeds());
  for (const char* launcher : {"srun", "mpirun"}) {
    const Result shared = batch(scattered + "--ntasks-per-node=2 -c 2", start + launcher + " where");
    expect_placed(shared, 1, launcher);
    EXPECT_THAT(shared.err, HasSubstr("2 node shapes from the hosts themselves"));
    EXPECT_THAT(shared.out, Not(HasSubstr("node2 0,4")));
  }
  EXPECT_THAT(batch(scattered + "--ntasks-per-node=2", "rankfit run pairs.mtx --bind -- srun true").err,
              HasSubstr("as typed (without --bind): the launch line: there are more ranks"));
  on_node0("scancel -n wrap");
  write("scontrol", "#!/bin/sh\nexit 1\n");
  EXPECT_THAT(batch(scattered + "--exclusive", "chmod +x scontrol; PATH=$PWD:$PATH rankfit topology").out,
              AllOf(HasSubstr("network from SLURM_TOPOLOGY_ADDR"), HasSubstr("leaf1 (2 hosts")));
}

TEST_F(RunOnCluster, OneJobScriptRecordsFirstAndIsMappedThen) {
  SKIP_UNLESS(has_program("srun"), "needs Slurm");
  ASSERT_THAT(cluster("slurm"), Succeeds());
  ASSERT_THAT(cluster("shape 100mbit"), Succeeds());
  const std::string line = "rankfit run profiles --verify -- srun " + system_open_mpi()->halo() + " 20";
  run("mkdir profiles");
  const Result first = batch("-N 3 -w node0,node1,node3 --ntasks-per-node=4 --exclusive", line);
  EXPECT_THAT(first,
              testing::FieldsAre(0, testing::_, HasSubstr("wrote profiles/halo-12.profile (12 ranks)")));
  const Result second = batch("-N 3 -w node1,node2,node3 --ntasks-per-node=4 --exclusive", line);
  EXPECT_THAT(second, testing::FieldsAre(0, testing::_,
                                         AllOf(HasSubstr("mapped 12 ranks from profiles/halo-12.profile"),
                                               HasSubstr("verified: all 12"))));
  EXPECT_EQ(run("ls -A . profiles | grep -c -e rankfit -e halo").out, "1\n");
}

}  // namespace
}  // namespace rankfit::test
