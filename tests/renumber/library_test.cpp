#include <fmt/format.h>

#include "core/text.hpp"
#include "profiler/renumber/protocol.hpp"
#include "tests/support/mpi.hpp"

namespace rankfit::test {
namespace {

/// The library alone, with the planner's answer in its folder from the start: the three processes take the
/// ranks 1, 2 and 0, which is not its own inverse.
class RenumberingLibrary : public MpiSandbox {
 protected:
  RenumberingLibrary() { prepare("1 2 0"); }

  void prepare(const std::string& answer) const {
    run("rm -rf talk; mkdir -p talk/decision talk/present; touch talk/decision/open");
    write("talk/ranks", answer);
  }

  static std::string library_for(const Mpi& mpi) {
    return build_path("lib/rankfit/librankfit-renumber-" + mpi.built_as + ".so");
  }

  static std::string preload(const std::string& libraries) {
    return fmt::format(
        " env RANKFIT_RENUMBER=$PWD/talk RANKFIT_RANKS=3 RANKFIT_RENUMBER_WAIT=1 LD_PRELOAD={} ", libraries);
  }

  std::string sorted_output(const std::string& launch) const {
    return output_of("set -o pipefail; " + launch + " | sort");
  }

  /// What rank 0 has told the planner of itself.
  static renumber::Process first_process() {
    const std::string lines = read("talk/processes");
    return renumber::Process::from_line(words(lines, "\n").at(0)).value();
  }

  /// The order in which MPI_Finalize deletes attributes differs between libraries, and must stay as it is.
  void expect_no_trap(const std::string& launcher, const std::string& library,
                      const std::string& program) const {
    const std::string alone = sorted_output(launcher + " " + program);
    ASSERT_THAT(alone, testing::StartsWith("0 0 ds"));
    EXPECT_EQ(sorted_output(launcher + preload(library) + program),
              fmt::format("0 1 {0}\n1 2 {0}\n2 0 {0}\n", words(alone, " \n").at(2)));
  }
};

class RenumberingOnEachMpi : public RenumberingLibrary, public testing::WithParamInterface<Mpi> {
 protected:
  static const Mpi& mpi() { return GetParam(); }

  std::string renumbered(const std::string& program) const {
    return sorted_output(mpi().launcher(3) + preload(library_for(mpi())) + program);
  }

  void expect_fortran_renumbered(const std::string& binding) const {
    SKIP_UNLESS(has_program("gfortran"), "needs gfortran");
    prepare("1 2 0");
    ASSERT_THAT(run(fmt::format("OMPI_FC=gfortran {} -D{} {} -o traps", mpi().tool("mpif90"), binding,
                                source_path("tests/programs/renumbering/traps.F90"))),
                Succeeds());
    EXPECT_EQ(renumbered("./traps"), "0 1\n1 2\n2 0\n") << binding;
    EXPECT_EQ(first_process().doubt + first_process().obstacle, "") << binding;
  }
};
FOR_EACH_MPI(RenumberingOnEachMpi);

TEST_P(RenumberingOnEachMpi, TheStandInNeverShows) {
  expect_no_trap(mpi().launcher(3), library_for(mpi()), mpi().program("traps"));
}

TEST_P(RenumberingOnEachMpi, NorDoesItInAnyFortranBinding) {
  expect_fortran_renumbered("INCLUDE_FILE");
  expect_fortran_renumbered("MODULE");
  if (mpi().runtime_prefix.empty()) expect_fortran_renumbered("F08");
}

/// The compiler reads the header here, where the build has its own patterns.
TEST_P(RenumberingOnEachMpi, EveryFunctionWithACommunicatorHasAWrapper) {
  SKIP_UNLESS(has_program("gcc"), "needs gcc");
  write("compare.sh", R"sh(set -e; grep -v rankfit_mpi_is "$2" >header.c
      OMPI_CC=gcc MPICH_CC=gcc "$1" -c -aux-info declared header.c
      grep -E '[(,] ?MPI_Comm[,)]' declared | grep -oE '\bP?MPIX?_\w+ \(' | tr -d ' (' | sort -u >needed
      test $(wc -l <needed) -gt 200
      nm -D --defined-only "$3" | cut -d' ' -f3 | sort -u | comm -23 needed - | sed -E '/_(Abort|Comm_c2f|Comm_toint)$/d')sh");
  const std::string lacking = output_of(fmt::format("bash compare.sh {} {} {}", mpi().tool("mpicc"),
                                                    source_path("cmake/mpi_probe.c"), library_for(mpi())));
  EXPECT_EQ(lacking, "");
}

TEST_P(RenumberingOnEachMpi, OneRankWithoutTheLibraryLeavesAllAsTheyAre) {
  const std::string where = mpi().program("traps");
  const std::string output =
      sorted_output(mpi().launcher(2) + preload(library_for(mpi())) + where + " : -n 1 " + where);
  EXPECT_THAT(output, AllOf(HasSubstr("0 0 d"), HasSubstr("1 1 d"), HasSubstr("2 2 d")));
  EXPECT_EQ(output_of("ls talk/decision"), "none\n");
}

TEST_F(RenumberingLibrary, ANewerMpichRunsWithTheLibraryOfAnOlderOne) {
  const auto mpi = std::ranges::find(mpis(), "mpich4", &Mpi::name);
  SKIP_UNLESS(mpi != mpis().end() && !newer_mpich().empty(), "needs Debian's MPICH and a newer one");
  const std::string prefix = shell_word(newer_mpich());
  const std::string flags =
      fmt::format(" -I{0}/include -L{0}/lib -Wl,-rpath,{0}/lib,--allow-shlib-undefined -lmpi", prefix);
  ASSERT_THAT(run("cc -o traps " + source_path("tests/programs/renumbering/traps.c") + flags), Succeeds());
  expect_no_trap(prefix + "/bin/mpiexec -n 3", library_for(*mpi), "./traps");
  EXPECT_THAT(first_process().doubt, HasSubstr("may load plug-ins, and this build of rankfit lacks"));

  prepare("");
  write("newer.c",
        "#include <mpi.h>\nint main(void) { MPI_Init(0, 0); MPI_Comm_flush_buffer(MPI_COMM_WORLD); return "
        "MPI_Finalize(); }\n");
  run("cc -o newer newer.c" + flags + " && " + prefix + "/bin/mpiexec -n 3" + preload(library_for(*mpi)) +
      "./newer");
  EXPECT_EQ(first_process().doubt,
            "the program calls MPI_Comm_flush_buffer, which this build of rankfit does not cover");
}

TEST_F(RenumberingLibrary, TheStandInNeverShowsUnderTheStandardAbi) {
  const std::optional<Mpi> mpi = standard_abi();
  SKIP_UNLESS(mpi, "needs MPICH 5's mpicc_abi in RANKFIT_MPICC");
  ASSERT_THAT(run(mpi->c_compiler() + " -o traps " + source_path("tests/programs/renumbering/traps.c")),
              Succeeds());
  // A job whose MPI is not known gets a library for each ABI.
  expect_no_trap(mpi->launcher(3), library_for(mpis().front()) + ":" + library_for(*mpi), "./traps");
  EXPECT_EQ(first_process().doubt + first_process().obstacle, "");
}

class RenumberingOnOpenMpi : public RenumberingLibrary {
 protected:
  void SetUp() override { SKIP_UNLESS(system_open_mpi(), "needs Debian's Open MPI"); }

  std::string renumbered(const std::string& program, const std::string& further_library = "") const {
    return sorted_output(system_open_mpi()->launcher(3) +
                         preload(library_for(*system_open_mpi()) + further_library) + program);
  }

  static std::string where() {
    return system_open_mpi()->program("where") + " before=OMPI_COMM_WORLD_LOCAL_RANK";
  }

  const std::string as_typed = "0 0\n1 1\n2 2\n";
  const std::string rotated = "0 2\n1 0\n2 1\n";
};

TEST_F(RenumberingOnOpenMpi, Mpi4py) {
  SKIP_UNLESS(run("/usr/bin/python3 -c 'import mpi4py'").status == 0, "needs Debian's python3-mpi4py");
  write("where.py",
        "import os\nfrom mpi4py import MPI\nos.write(1, f'{MPI.COMM_WORLD.rank} "
        "{os.environ[\"PMIX_RANK\"]}\\n'.encode())\n");
  EXPECT_EQ(renumbered("/usr/bin/python3 where.py"), rotated);
  EXPECT_THAT(first_process().doubt, HasSubstr("interpreter"));
}

TEST_F(RenumberingOnOpenMpi, CtypesSeesTheNewRanksOrIsAnObstacle) {
  SKIP_UNLESS(run("/usr/bin/python3 -c 'import mpi4py'").status == 0, "needs Debian's python3-mpi4py");
  const std::string opening = "import ctypes, os\nrank_of = ctypes.CDLL('libmpi.so.40').MPI_Comm_rank\n";
  const std::string start = "from mpi4py import MPI\n";
  write("late.py", start + opening +
                       "rank = ctypes.c_int()\n"
                       "rank_of(ctypes.c_void_p(MPI._handleof(MPI.COMM_WORLD)), ctypes.byref(rank))\n"
                       "os.write(1, f'{rank.value} {os.environ[\"PMIX_RANK\"]}\\n'.encode())\n");
  EXPECT_EQ(renumbered("/usr/bin/python3 late.py"), rotated);
  EXPECT_EQ(first_process().obstacle, "");

  prepare("");
  write("early.py", opening + start);
  renumbered("/usr/bin/python3 early.py");
  EXPECT_THAT(first_process().obstacle, HasSubstr("has opened the MPI library itself"));
}

TEST_F(RenumberingOnOpenMpi, APreloadedMpiLibraryCoversAPluginHostWhichStaysInDoubt) {
  ASSERT_THAT(run(fmt::format("mpicc.openmpi -shared -fPIC {} -o deep.so && cc {} -o host",
                              source_path("tests/programs/languages/exchange.c"),
                              source_path("tests/programs/languages/deep_host.c"))),
              Succeeds());
  renumbered("./host ./deep.so start ./deep.so finish", ":libmpi.so.40");
  EXPECT_THAT(first_process().doubt, HasSubstr("loads MPI as a plug-in"));
}

TEST_F(RenumberingOnOpenMpi, TheProfilerSeesTheProgramsRanks) {
  const Mpi mpi = system_open_mpi().value();
  sorted_output(mpi.launcher(3) + preload(mpi.runtime() + ":" + library_for(mpi)) +
                "RANKFIT_OUTPUT=rankfit.profile " + mpi.program("traps"));
  EXPECT_THAT(read("talk/outcome"), testing::StartsWith("renumbered"));
  EXPECT_EQ(pairs("p2p"), (Pairs{{{0, 1}, {4, 1}}, {{1, 2}, {4, 1}}, {{2, 0}, {4, 1}}}));
}

TEST_F(RenumberingOnOpenMpi, AnotherToolSeesTheProgramsRanksAndCommunicator) {
  write("tool.c",
        "#include <mpi.h>\n#include <stdio.h>\nint MPI_Comm_rank(MPI_Comm c, int* r) { PMPI_Comm_rank(c, r); "
        "printf(\"tool %d \", c == MPI_COMM_WORLD ? *r : -1); return 0; }\n");
  ASSERT_THAT(run("mpicc.openmpi -shared -fPIC tool.c -o tool.so"), Succeeds());
  EXPECT_EQ(renumbered(where(), ":$PWD/tool.so"), "tool 0 0 2\ntool 1 1 0\ntool 2 2 1\n");
}

TEST_F(RenumberingOnOpenMpi, AFaultyOrMissingAnswerLeavesTheRanksAsTheyAre) {
  for (const std::string answer : {"1 1 0", "1 2", "1 3 0", "-1 2 0"}) {
    prepare(answer);
    EXPECT_EQ(renumbered(where()), as_typed) << answer;
  }
  prepare("");
  run("rm talk/ranks");
  EXPECT_EQ(renumbered(where()), as_typed);
  EXPECT_THAT(read("talk/outcome"), testing::StartsWith("unanswered"));
}

TEST_F(RenumberingOnOpenMpi, AFolderServesOneLaunchAndMayBeGone) {
  EXPECT_EQ(renumbered(where()), rotated);
  EXPECT_EQ(renumbered(where()), as_typed);
  run("rm -r talk");
  EXPECT_EQ(renumbered(where()), as_typed);
}

TEST_F(RenumberingOnOpenMpi, LaterReadsOfTheLaunchersRankGiveTheNewOne) {
  EXPECT_EQ(renumbered(system_open_mpi()->program("where") + " after=PMIX_RANK"), as_typed);
  EXPECT_THAT(read("talk/outcome"), testing::StartsWith("renumbered"));
}

TEST_F(RenumberingOnOpenMpi, ASessionOrAnotherRuntimeIsNoticed) {
  write("other.c",
        "#include <mpi.h>\nvoid shmem_init(void);\nint main(int c, char** v) { if (c > 1) shmem_init(); "
        "MPI_Init(&c, &v); return MPI_Finalize(); }\n");
  write("shmem.c", "void shmem_init(void) {}\n");
  ASSERT_THAT(run("cc -shared shmem.c -o libshmem.so && mpicc.openmpi other.c ./libshmem.so -o other"),
              Succeeds());
  renumbered("./other");
  EXPECT_THAT(first_process().doubt, HasSubstr("calls shmem_init, and so starts another runtime"));

  const auto mpich = std::ranges::find(mpis(), "mpich4", &Mpi::name);
  SKIP_UNLESS(mpich != mpis().end(), "needs Debian's MPICH");
  prepare("");
  write("session.c",
        "#include <mpi.h>\nint main(void) { MPI_Session s; MPI_Session_init(MPI_INFO_NULL, "
        "MPI_ERRORS_RETURN, &s); MPI_Init(0, 0); MPI_Finalize(); return MPI_Session_finalize(&s); }\n");
  run("mpicc.mpich session.c -o session && " + mpich->launcher(3) + preload(library_for(*mpich)) +
      "./session");
  EXPECT_THAT(first_process().obstacle, HasSubstr("session before MPI_Init"));
}

}  // namespace
}  // namespace rankfit::test
