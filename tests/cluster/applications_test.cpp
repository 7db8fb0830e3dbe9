#include <fmt/format.h>

#include <sstream>

#include "tests/support/mpi.hpp"

namespace rankfit::test {
namespace {

using Applications = MpiSandbox;

TEST_F(Applications, LammpsMatchesOpenMpisMonitoringAndKeepsItsResults) {
  SKIP_UNLESS(system_open_mpi() && has_program("lmp"), "needs Debian's lammps and Open MPI");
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
