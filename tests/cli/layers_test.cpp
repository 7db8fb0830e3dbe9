#include "core/parameter.hpp"
#include "core/process/capture.hpp"
#include "tests/support/sandbox.hpp"

namespace rankfit::test {
namespace {

using Layers = Sandbox;

/// The launchers have flags of their own, some with the same names.
TEST_F(Layers, NoLibrarySpellsAFlagOfOurs) {
  const std::string flags = output_of(
      "rankfit describe bash | grep -oE -- '--[a-z-]+' | sort -u | grep -vxE -- '--(version|mpi)' | paste "
      "-sd'|'");
  ASSERT_THAT(flags, HasSubstr("--time-limit"));
  const auto spelled_in = [&](const std::string& folders) {
    return run("cd " + source_path("") +
               " && grep -rnE --include='*.[ch]pp' --exclude-dir=launchers '^[^/]*\"[^\"]*(" +
               flags.substr(0, flags.size() - 1) + ")[^a-z-]' " + folders);
  };
  EXPECT_THAT(spelled_in("cli"), Succeeds());
  const Result below = spelled_in(
      "core profiler topology model heuristics mapper emitters planner launch measure analysis report");
  EXPECT_EQ(below.status, 1) << below;
}

TEST_F(Layers, EachParameterIsAFlagThatACommandHas) {
  const std::string completions = output_of("rankfit describe bash");
  for (int number = 0; !name_of(static_cast<Parameter>(number)).empty(); ++number) {
    const std::string flag = name_of(static_cast<Parameter>(number));
    EXPECT_THAT(completions, testing::ContainsRegex("[ ']" + flag + "[ ']")) << flag;
  }
}

}  // namespace
}  // namespace rankfit::test
