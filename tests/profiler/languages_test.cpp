#include <fmt/format.h>

#include "tests/support/mpi.hpp"

namespace rankfit::test {
namespace {

std::string source(const std::string& file) { return source_path("tests/programs/languages/" + file); }

/// What every program in tests/programs/languages must give.
void expect_each_call_once(const std::vector<nlohmann::json>& calls, const Pairs& traffic) {
  ASSERT_EQ(calls.size(), 2);
  std::map<std::string, int> counts;
  for (const auto& [name, totals] : calls[0].at("calls").items()) counts[name] = totals[0];
  EXPECT_EQ(counts, (std::map<std::string, int>{{"MPI_Send", 1},
                                                {"MPI_Send_init", 1},
                                                {"MPI_Start", 2},
                                                {"MPI_Wait", 2},
                                                {"MPI_Barrier", 1},
                                                {"MPI_Allreduce", 1}}));
  EXPECT_EQ(traffic, (Pairs{{{0, 1}, {24 + 2 * 8, 3}}}));
}

class Languages : public EachMpi {
 protected:
  void check(const std::string& build, const std::string& program = "./ring") const {
    ASSERT_THAT(run("export OMPI_CC=gcc OMPI_CXX=g++ OMPI_FC=gfortran; " + build), Succeeds());
    ASSERT_THAT(run("rankfit profile -- " + mpi().launcher(2) + " " + program), Succeeds());
    expect_each_call_once(records("calls"), pairs("p2p"));
  }

  void check_fortran(const std::string& binding) const {
    SKIP_UNLESS(has_program("gfortran"), "needs gfortran");
    check(fmt::format("{} -D{} {} -o ring", mpi().tool("mpif90"), binding, source("ring.F90")));
  }
};
FOR_EACH_MPI(Languages);

TEST_P(Languages, C) { check(mpi().tool("mpicc") + " " + source("ring.c") + " -o ring"); }

TEST_P(Languages, Cpp) {
  check(mpi().tool("mpicxx") + " -Wl,--as-needed -DOMPI_SKIP_MPICXX -DMPICH_SKIP_MPICXX -x c++ " +
        source("ring.c") + " -x none -o ring");
}

TEST_P(Languages, FortranIncludeFile) { check_fortran("INCLUDE_FILE"); }

TEST_P(Languages, FortranModules) {
  check_fortran("MODULE");
  // MPICH's ABI does not cover mpi_f08, and Intel's runtime comes without that module.
  if (mpi().runtime_prefix.empty()) check_fortran("F08");
}

TEST_P(Languages, APluginThatLoadsMpiLate) {
  check(fmt::format("{} -shared -fPIC {} -o ring.so && gcc {} -o host", mpi().tool("mpicc"), source("ring.c"),
                    source("plugin_host.c")),
        "./host ./ring.so");
}

using Python = MpiSandbox;

TEST_F(Python, Mpi4py) {
  SKIP_UNLESS(system_open_mpi() && run("/usr/bin/python3 -c 'import mpi4py'").status == 0,
              "needs Debian's python3-mpi4py");
  ASSERT_THAT(
      run("rankfit profile -- " + system_open_mpi()->launcher(2) + " /usr/bin/python3 " + source("ring.py")),
      Succeeds());
  expect_each_call_once(records("calls"), pairs("p2p"));
}

using Choice = MpiSandbox;

TEST_F(Choice, ALibraryOfAnotherAbiIsRefusedByNameBeforeTheJob) {
  write("main.c", "int main(void) { return 0; }");
  ASSERT_THAT(run("gcc -shared main.c -o libmpi_abi.so.0 -Wl,-soname,libmpi_abi.so.0 && "
                  "gcc main.c -o app -Wl,--no-as-needed,-rpath,$PWD libmpi_abi.so.0"),
              Succeeds());
  EXPECT_THAT(run("rankfit profile -- env ./app"), IsRefusedWith("its MPI library 'libmpi_abi.so.0'"));
}

TEST_F(Choice, ALibraryWithoutARuntimeIsRefusedByNameBeforeTheJob) {
  SKIP_UNLESS(system_open_mpi(), "needs Debian's Open MPI");
  ASSERT_THAT(run("cmake --install " + build_path("") + " --prefix p && rm p/lib/rankfit/*openmpi*"),
              Succeeds());
  EXPECT_THAT(run("p/bin/rankfit profile -- " + system_open_mpi()->halo()),
              IsRefusedWith("no runtime library for Open MPI"));
}

TEST_F(Choice, AHiddenPreloadIsReportedWithTheRemedy) {
  const Mpi& mpi = mpis().front();
  const Result result =
      run("rankfit profile -- " + mpi.launcher(2) + " env -u LD_PRELOAD " + mpi.halo() + " 1");
  EXPECT_THAT(result, Succeeds());
  EXPECT_THAT(result.err, AllOf(HasSubstr("no rank loaded the profiler"), HasSubstr("dynamically")));
  EXPECT_THAT(files(), IsEmpty());
}

}  // namespace
}  // namespace rankfit::test
