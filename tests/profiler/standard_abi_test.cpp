#include <fmt/format.h>

#include "tests/support/mpi.hpp"

namespace rankfit::test {
namespace {

class StandardAbi : public MpiSandbox {
 protected:
  void SetUp() override { SKIP_UNLESS(standard_abi(), "needs MPICH 5's mpicc_abi in RANKFIT_MPICC"); }

  void build(const std::string& source, const std::string& flags = "-o app") const {
    ASSERT_THAT(run(fmt::format("{} -pthread {} {}", standard_abi()->c_compiler(),
                                source_path("tests/programs/" + source), flags)),
                Succeeds());
  }

  Pairs traffic_of(const std::string& program, int ranks = 3, const std::string& kind = "p2p") const {
    EXPECT_THAT(
        run("rm -f rankfit.profile; rankfit profile -- " + standard_abi()->launcher(ranks) + " " + program),
        Succeeds());
    return pairs(kind);
  }
};

TEST_F(StandardAbi, MessagesAreCountedExactly) {
  build("point_to_point.c");
  ASSERT_THAT(output_of("ldd app"), HasSubstr("libmpi_abi.so.1"));
  EXPECT_EQ(traffic_of("./app modes"),
            (Pairs{{{0, 1}, {1023, 10}}, {{1, 2}, {1023, 10}}, {{2, 0}, {1023, 10}}}));
  EXPECT_EQ(traffic_of("./app communicators"),
            (Pairs{{{0, 2}, {10, 1}}, {{1, 0}, {11, 1}}, {{2, 1}, {12, 1}}}));
}

TEST_F(StandardAbi, ItsOwnConstantsAreUnderstood) {
  build("collectives.c");
  EXPECT_EQ(traffic_of("./app intercommunicator", 3, "all"),
            (Pairs{{{0, 1}, {404, 2}}, {{0, 2}, {444, 3}}, {{1, 0}, {400, 1}}, {{2, 0}, {400, 1}}}));
}

TEST_F(StandardAbi, AProgramThatLoadsItLateIsRecorded) {
  build("languages/ring.c", "-shared -fPIC -o ring.so");
  ASSERT_THAT(run("cc -o host " + source_path("tests/programs/languages/plugin_host.c")), Succeeds());
  EXPECT_EQ(traffic_of("./host ./ring.so", 2), (Pairs{{{0, 1}, {24 + 2 * 8, 3}}}));
}

TEST_F(StandardAbi, TheDoctorFindsItsRuntime) {
  build("languages/ring.c");
  EXPECT_THAT(run("PATH=$(dirname " + standard_abi()->tool("mpiexec") + "):$PATH rankfit doctor ./app").out,
              HasSubstr("librankfit-abi1.so"));
}

}  // namespace
}  // namespace rankfit::test
