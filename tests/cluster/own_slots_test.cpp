#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "tests/support/testbed.hpp"

namespace rankfit::test {
namespace {

/// Two hosts with two packages of two cores, each with two hardware threads. Each rank's partner is half the
/// job away, and so on the other host wherever the ranks come in blocks.
class OwnSlotsOnCluster : public Testbed {
 protected:
  void SetUp() override {
    bring_up("2 --node 'package:2 numa:1 core:2 pu:2(indexes=0,4,2,6,1,5,3,7)'");
    write("wrap.sh", "#!/bin/sh\nexport ROCR_VISIBLE_DEVICES=$SLURM_LOCALID\nexec \"$@\"\n");
    write("binder", "#!/bin/sh\nexec taskset -c $((SLURM_LOCALID * 2)),$((SLURM_LOCALID * 2 + 1)) \"$@\"\n");
    write("ibrun", "#!/bin/sh\nsrun --cpu-bind=map_cpu:6,1 \"$@\"\n");
    write("driver", "#!/bin/sh\nmpirun -x HOME -H node0:2,node1:2 \"$@\"\n");
    run("chmod +x wrap.sh binder ibrun driver");
  }

  struct Job {
    std::string line;
    std::string flags{};
    std::string way = "renumbering inside MPI";
    std::size_t ranks = 4;
  };

  /// The lines end in a program that prints "rank host cpus". All run in one shell, behind `prefix`.
  void expect_same_slots(const std::string& prefix, const std::vector<Job>& jobs) const {
    std::string script;
    for (std::size_t i = 0; i < jobs.size(); ++i) {
      script += fmt::format(
          "{1} >{0}.typed\nrankfit run --grid 2x{2} --grid-weights 1000,1 --verify {3} -- {1} >{0}.mapped "
          "2>{0}.err\n",
          i, jobs[i].line, jobs[i].ranks / 2, jobs[i].flags);
    }
    write("script", script);
    const Result result = on_node0(prefix + " bash script </dev/null");
    for (std::size_t i = 0; i < jobs.size(); ++i) {
      SCOPED_TRACE(jobs[i].line + " " + jobs[i].flags + result.err);
      EXPECT_THAT(read(fmt::format("{}.err", i)),
                  AllOf(HasSubstr("; by " + jobs[i].way + "\n"), HasSubstr("rankfit: verified: all")));
      const auto slots = [&](const char* kind) {
        return output_of(fmt::format("cut -d' ' -f2- {}.{} | sort", i, kind));
      };
      EXPECT_EQ(slots("mapped"), slots("typed"));
      const std::string listed = output_of(fmt::format("cut -d' ' -f2 {}.mapped", i));
      const std::vector<std::string_view> hosts = words(listed, "\n");
      ASSERT_EQ(hosts.size(), jobs[i].ranks);
      EXPECT_TRUE(std::ranges::equal(std::span(hosts).first(hosts.size() / 2),
                                     std::span(hosts).last(hosts.size() / 2)))
          << listed;
    }
  }
};

TEST_F(OwnSlotsOnCluster, Slurm) {
  SKIP_UNLESS(has_program("srun"), "needs Slurm");
  ASSERT_THAT(cluster("slurm"), Succeeds());
  const std::string by_file = "Slurm's host file";
  expect_same_slots("salloc -Q -N 2 -n 4 --exclusive",
                    {{"srun -c 2 --cpu_bind=cores where"},
                     {"srun --cpu-bind=map_cpu:6,1 ./wrap.sh where"},
                     {"srun --cpu-bind=mask_cpu:0x50,0x0a ./wrap.sh where"},
                     {"srun -c 2 --hint=nomultithread --distribution=block:block where"},
                     {"srun -c 1 --cpu-bind=threads --threads-per-core=1 -m block:cyclic where"},
                     {"srun --cpu-bind=socket --exact --mem-bind=none where"},
                     {"srun --export=NONE ./binder /run/testbed/bin/where"},
                     {"./ibrun where"},
                     {"srun -c 2 --cpu-bind=cores where", "--via launcher", by_file},
                     {"srun --cpu-bind=map_cpu:6,1 ./wrap.sh where", "--via launcher", by_file},
                     {"mpirun where", "--via launcher", "a rankfile"}});
  expect_same_slots("salloc -Q -n 16", {{.line = "srun where", .ranks = 16}});
}

TEST_F(OwnSlotsOnCluster, OpenMpi) {
  expect_same_slots(
      "", {{"mpirun -H node0:2,node1:2 where"},
           {"mpirun -H node0:2,node1:2 --bind-to none where"},
           {.line = "mpirun --hostfile hosts -n 12 --map-by ppr:6:node --oversubscribe where", .ranks = 12},
           {"./driver where"},
           {"mpirun -H node0:2,node1:2 where", "--via launcher", "a rankfile"},
           {"mpirun --hostfile hosts --map-by ppr:2:node:PE=2 where", "--via launcher", "a rankfile"},
           {"mpirun -H node1:2,node0:2 --bind-to none where", "--via launcher", "a rankfile"}});
}

TEST_F(OwnSlotsOnCluster, OpenMpi5) {
  const auto mpi = std::ranges::find(mpis(), "openmpi5", &Mpi::name);
  SKIP_UNLESS(mpi != mpis().end(), "needs Open MPI 5");
  ASSERT_THAT(run(fmt::format("OMPI_CC=gcc {} -Wl,--allow-shlib-undefined {} -o where5", mpi->tool("mpicc"),
                              source_path("tests/testbed/where.c"))),
              Succeeds());
  const std::string line = mpi->tool("mpirun") + " -H node0:2,node1:2 ";
  write("driver", "#!/bin/sh\n" + line + "\"$@\"\n");
  expect_same_slots(
      "PRTE_MCA_plm_ssh_agent=/run/testbed/bin/agent OMPI_MCA_btl=self,sm,tcp OMPI_MCA_pml=ob1",
      {{"./driver ./where5"}, {line + "--bind-to package ./where5", "--via launcher", "a rankfile"}});
}

TEST_F(OwnSlotsOnCluster, MpichAndIntelMpi) {
  const auto intel = std::ranges::find(mpis(), "intel", &Mpi::name);
  SKIP_UNLESS(has_program("mpiexec.mpich") && intel != mpis().end(), "needs Debian's MPICH, and Intel MPI");
  const std::string rest = " -hosts node0,node1 -ppn 2 -n 4 ";
  const std::string hydra = "mpiexec.mpich" + rest + "-bind-to user:6,1 where.mpich";
  expect_same_slots("", {{hydra}, {hydra, "--via launcher", "Hydra's rank numbers"}});
  const std::string line = shell_word(intel->runtime_prefix + "/bin/mpiexec") + rest + "where.mpich";
  expect_same_slots(
      fmt::format("LD_LIBRARY_PATH={0}:{1}/lib I_MPI_ROOT={1} FI_PROVIDER_PATH={1}/lib FI_PROVIDER=tcp "
                  "I_MPI_HYDRA_BOOTSTRAP=ssh I_MPI_HYDRA_BOOTSTRAP_EXEC=/run/testbed/bin/agent",
                  build_path("tests/intel"), shell_word(intel->runtime_prefix)),
      {{line}, {line, "--via launcher", "a machine file"}});
}

}  // namespace
}  // namespace rankfit::test
