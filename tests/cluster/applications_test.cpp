#include <fmt/format.h>

#include <sstream>

#include "tests/support/mpi.hpp"

namespace rankfit::test {
namespace {

/// Runs a job under rankfit and under Open MPI's own monitoring at once.
class Applications : public MpiSandbox {
 protected:
  void SetUp() override { SKIP_UNLESS(system_open_mpi(), "needs Debian's Open MPI"); }

  Result monitor(int ranks, const std::string& rest) const {
    return run(
        fmt::format("rm -f seen.*; rankfit profile -- {} --oversubscribe --bind-to none --mca "
                    "mpi_yield_when_idle 1 --mca btl self,vader "
                    "--mca pml_monitoring_enable 2 --mca pml_monitoring_enable_output 3 --mca "
                    "pml_monitoring_filename seen -n {} {}",
                    system_open_mpi()->tool("mpiexec"), ranks, rest));
  }

  /// What `results` prints after the program has run as typed, and then with its ranks in a random order.
  void expect_the_same_when_renumbered(int ranks, const std::string& program,
                                       const std::string& results) const {
    const std::string launch = fmt::format("{} {} >output", system_open_mpi()->launcher(ranks), program);
    const std::string alone = output_of(launch + " && " + results);
    const Result renumbered =
        run(fmt::format("rankfit run --grid {} --heuristic random --force --strict --no-watch -- {} && {}",
                        ranks, launch, results));
    EXPECT_THAT(renumbered,
                testing::FieldsAre(0, AllOf(Not(IsEmpty()), alone), HasSubstr("by renumbering inside MPI")));
  }

  /// `kinds` has E for the program's own sends, and I for those inside collectives.
  Pairs monitored(const std::string& kinds) const {
    Pairs found;
    std::istringstream table(run("awk '$1 ~ /^[" + kinds + "]$/ { print $2, $3, $4, $6 }' seen.*.prof").out);
    std::pair<int, int> pair;
    for (std::uint64_t bytes = 0, messages = 0; table >> pair.first >> pair.second >> bytes >> messages;) {
      found[pair].first += bytes;
      found[pair].second += messages;
    }
    return found;
  }

  /// The linear all-to-all algorithms would show among the program's own sends.
  void expect_the_same_sends(int ranks, const std::string& program) const {
    ASSERT_THAT(monitor(ranks,
                        "--mca coll_tuned_use_dynamic_rules 1 --mca coll_tuned_alltoall_algorithm 2 --mca "
                        "coll_tuned_alltoallv_algorithm 2 " +
                            program),
                Succeeds());
    EXPECT_THAT(pairs("sends"), AllOf(Not(IsEmpty()), monitored("E")));
  }
};

TEST_F(Applications, Hpcc) {
  SKIP_UNLESS(has_program("hpcc"), "needs Debian's hpcc");
  ASSERT_THAT(run("cp /usr/share/doc/hpcc/examples/_hpccinf.txt hpccinf.txt"), Succeeds());
  expect_the_same_sends(4, "hpcc");
  EXPECT_THAT(read("hpccoutf.txt"), HasSubstr("Success=1"));
  run("rm hpccoutf.txt");
  expect_the_same_when_renumbered(
      4, "hpcc",
      "grep -E '^(Success|MPIRandomAccess_Errors|MPIFFT_maxErr|PTRANS_residual)=' hpccoutf.txt; rm "
      "hpccoutf.txt");
}

TEST_F(Applications, Gromacs) {
  SKIP_UNLESS(has_program("gmx_mpi"), "needs Debian's gromacs");
  write("water.top",
        "#include \"oplsaa.ff/forcefield.itp\"\n#include \"oplsaa.ff/spc.itp\"\n[ system ]\nwater\n[ "
        "molecules ]\n");
  write("run.mdp", "nsteps = 20\ncoulombtype = PME\nrcoulomb = 0.9\nrvdw = 0.9\n");
  ASSERT_THAT(run("gmx solvate -cs -box 4 -p water.top -o water.gro && gmx grompp -f run.mdp -c water.gro -p "
                  "water.top"),
              Succeeds());
  expect_the_same_sends(6, "gmx_mpi mdrun -npme 2 -ntomp 1");
  expect_the_same_when_renumbered(6, "gmx_mpi mdrun -npme 2 -ntomp 1 -reprod", "cksum confout.gro");
}

TEST_F(Applications, QuantumEspresso) {
  SKIP_UNLESS(has_program("pw.x"), "needs Debian's quantum-espresso and its data");
  expect_the_same_sends(4, "pw.x -in " + source_path("tests/data/si.in"));
  expect_the_same_when_renumbered(4, "pw.x -in " + source_path("tests/data/si.in"),
                                  "grep 'total energy *=' output");
}

TEST_F(Applications, LammpsWhenRenumbered) {
  SKIP_UNLESS(has_program("lmp"), "needs Debian's lammps");
  expect_the_same_when_renumbered(8, "lmp -log none -in " + source_path("tests/data/in.melt"),
                                  "sed -n '/Step/,/^Loop/{/^Loop/!p}' output");
}

TEST_F(Applications, CollectivesExpandIntoTheMessagesThatOpenMpiSends) {
  for (const int ranks : {3, 6, 8, 12, 16, 34}) {
    // The sizes divide evenly among the ranks, and their number, which rounds down to a power of two.
    const std::string sizes = fmt::format("4 16 {} {}", 32 * ranks, ranks < 16 ? 2048 * ranks : 128 * ranks);
    for (const char* names :
         {"barrier,bcast,reduce,allreduce,scan,exscan",
          "reduce_scatter,reduce_scatter_block,gather,scatter,allgather,allgatherv,alltoall"}) {
      ASSERT_THAT(monitor(ranks, fmt::format("{} {} 2 {}", system_open_mpi()->program("one_collective"),
                                             names, sizes)),
                  Succeeds());
      EXPECT_THAT(pairs("all"), AllOf(Not(IsEmpty()), monitored("EI"))) << ranks << " ranks: " << names;
    }
  }
}

TEST_F(Applications, LammpsMatchesOpenMpisMonitoringAndKeepsItsResults) {
  SKIP_UNLESS(has_program("lmp"), "needs Debian's lammps");
  const std::string job = fmt::format("{} lmp -in {} -log none | sed -n '/^Step/,/^Loop/p' | head -n -1",
                                      system_open_mpi()->launcher(8), source_path("tests/data/in.melt"));
  const Result profiled = run("rankfit profile -- " + job);
  EXPECT_THAT(profiled.out, AllOf(HasSubstr("Step"), run(job).out));

  Pairs expected;
  std::istringstream table(run("tail -n +2 " + source_path("tests/data/melt-8.expected.tsv")).out);
  for (std::pair<int, int> pair; table >> pair.first >> pair.second;)
    table >> expected[pair].first >> expected[pair].second;
  ASSERT_EQ(expected.size(), 24);
  EXPECT_EQ(pairs("p2p"), expected);
}

}  // namespace
}  // namespace rankfit::test
