#include "core/text.hpp"
#include "tests/support/faults.hpp"

namespace rankfit::test {
namespace {

class Python : public Faults {
 protected:
  void SetUp() override {
    Faults::SetUp();
    SKIP_UNLESS(run("/usr/bin/python3 -c 'import sys; assert sys.version_info >= (3, 10)'").status == 0,
                "needs Python 3.10 or later");
  }

  static std::vector<std::string> interpreters() {
    std::vector<std::string> all{"/usr/bin/python3"};
    for (const std::string_view path : words(FURTHER_PYTHONS, ":")) all.emplace_back(path);
    return all;
  }

  static std::string script(const std::string& interpreter, const std::string& name) {
    return fmt::format("{} {} {}", interpreter, source_path("tests/programs/faults/slow.py"), name);
  }
};

TEST_F(Python, ASlowLoopIsNamedWithItsLineAndItsCallers) {
  for (const std::string& python : interpreters()) {
    SCOPED_TRACE(python);
    const double seconds = profile("--collect samples", script(python, "loop"));
    const json figures = report();
    EXPECT_EQ(figures.at("diagnosis").at("kind"), "python");
    expect_first_finding("python", planted("slow.py", "loop"), seconds / figures.at("seconds").get<double>());
    EXPECT_THAT(figures.at("advice")[0].at("evidence"),
                HasSubstr("loop (" + planted("slow.py", "caller") + ") > "));
    EXPECT_THAT(entry_with(figures.at("samples").at("lines"), "name", "größe").at("location"),
                EndsWith(planted("slow.py", "sleep")));

    profile("--collect samples", script(python, "threaded"));
    expect_first_finding("python", planted("slow.py", "loop"), std::nullopt);
  }
}

TEST_F(Python, TheTimeOfImportsIsNoGainOfALoop) {
  const auto loop = [](double length) {
    return fmt::format(
        "import time\nstart = time.monotonic()\nwhile time.monotonic() < start + {}: [i for i in "
        "range(999)]\n",
        length);
  };
  write("heavy.py", loop(0.25));
  write("main.py", "import heavy\n" + loop(0.45) + "print(time.monotonic() - start)\ntime.sleep(1.3)\n");
  const double seconds = profile("--collect samples", "/usr/bin/python3 -B main.py");
  const json figures = report();
  const json& advice = figures.at("advice");
  EXPECT_NEAR(entry_with(advice, "finding", "the Python interpreter does the work itself").at("share"),
              seconds / figures.at("seconds").get<double>(), three_points);
  EXPECT_THAT(advice.dump(), HasSubstr("import only")) << "neither takes a quarter of the run, but both do";
}

TEST_F(Python, ALoopOverTheElementsOfAnArrayCountsWithItsCalls) {
  SKIP_UNLESS(run("/usr/bin/python3 -c 'import numpy'").status == 0, "needs Debian's NumPy");
  const double seconds = profile("--collect samples", script("/usr/bin/python3", "elements"));
  expect_first_finding("python", planted("slow.py", "elements"), std::nullopt);
  EXPECT_GT(report().at("advice")[0].at("seconds"), 0.9 * seconds);
}

TEST_F(Python, TwoLinesWithOneMachinePathStayApart) {
  for (const std::string& python : interpreters()) {
    profile("--collect io", script(python, "log"));
    const json lines = report().at("io").at("lines");
    EXPECT_THAT(entry_with(lines, "written_bytes", 3000).at("location"),
                EndsWith(planted("slow.py", "first")))
        << python;
    EXPECT_THAT(entry_with(lines, "written_bytes", 9000).at("location"),
                EndsWith(planted("slow.py", "second")))
        << python;
  }
}

TEST_F(Python, AWaitForAChildIsNotTheInterpretersWork) {
  profile("--collect samples",
          "/usr/bin/python3 -c 'import os; sum(range(10**6)); os.system(\"sleep 0.6\")'");
  EXPECT_EQ(report().at("diagnosis").at("kind"), "idle");
}

TEST_F(Python, AHangIsShownInTheScriptsLines) {
  SKIP_UNLESS(system_open_mpi() && run("/usr/bin/python3 -c 'import mpi4py'").status == 0,
              "needs Debian's mpi4py");
  run(fmt::format("rankfit profile --hang-timeout 1 --abort-on-hang -- {} {}", system_open_mpi()->launcher(3),
                  script("/usr/bin/python3", "hang")));
  const json figures = report();
  EXPECT_THAT(figures.at("diagnosis").at("sentence"),
              AllOf(HasSubstr("rank 1 is blocked"), HasSubstr(planted("slow.py", "stuck"))));
  EXPECT_THAT(figures.at("advice")[0].at("evidence"), HasSubstr(planted("slow.py", "barrier")));
}

TEST_F(Python, AnUnknownInterpreterKeepsItsMachineFramesWithANote) {
  write("python.c", R"(#include <work.h>
const char* Py_GetVersion(void) { return "3.99.0"; }
void _PyEval_EvalFrameDefault(void) { WORK(0.2); }
int main(void) { _PyEval_EvalFrameDefault(); }
)");
  ASSERT_THAT(run("gcc -g -rdynamic python.c -o app -I" + source_path("tests/programs/faults")), Succeeds());
  profile("--collect samples", "./app");
  EXPECT_THAT(output_of("rankfit report rankfit.profile"),
              AllOf(HasSubstr("Python 3.99.0 cannot be read"), HasSubstr("python.c:3")));
}

}  // namespace
}  // namespace rankfit::test
