#include "tests/support/testbed.hpp"

namespace rankfit::test {
namespace {

/// Runs the blocks that a page marks as `sh`, as they stand, with the bundled program as ./app.
class Manual : public Testbed {
 protected:
  void SetUp() override { bring_up("4 --leaves 2 --node 'package:2 core:2 pu:1'"); }

  /// The links are slow enough for a placement to matter.
  Result follow(const std::string& page) const {
    EXPECT_THAT(cluster("shape 200mbit"), Succeeds());
    run("ln -s " + source_path("bench") +
        " .; mpicc bench/halo.c -o app -lm; sed -n '/^```sh$/,/^```$/{/^```/!p}' " + source_path(page) +
        " > steps");
    return on_node0("bash -e steps");
  }
};

TEST_F(Manual, TheReadmesCommandsMapAJob) {
  // Its first block builds and installs, which scripts/test-packages follows.
  const Result result = follow("README.md");
  ASSERT_THAT(result, Succeeds());
  EXPECT_THAT(result.err, AllOf(HasSubstr("is recorded in "), HasSubstr("rankfit: mapped 16 ranks"),
                                HasSubstr("wrote report.html")));
  EXPECT_THAT(result.out, HasSubstr("ready to use"));
}

TEST_F(Manual, TheTutorialsJobLearnsAndIsThenMapped) {
  SKIP_UNLESS(has_program("sbatch"), "needs Slurm");
  ASSERT_THAT(cluster("slurm"), Succeeds());
  const Result result = follow("docs/tutorial.md");
  ASSERT_THAT(result, Succeeds());
  EXPECT_THAT(read("first.out"), HasSubstr("wrote profiles/halo-16.profile"));
  EXPECT_THAT(read("second.out"), AllOf(HasSubstr("mapped 16 ranks"), HasSubstr("verified: all 16 ranks")));
  EXPECT_THAT(read("trial.out"), HasSubstr("speed-up"));
  EXPECT_THAT(read("report.html"), HasSubstr("<html"));
}

}  // namespace
}  // namespace rankfit::test
