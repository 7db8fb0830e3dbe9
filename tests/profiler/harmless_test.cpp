#include <fmt/format.h>

#include "core/text.hpp"
#include "tests/support/mpi.hpp"

namespace rankfit::test {
namespace {

class Harmless : public EachMpi {
 protected:
  /// What the helper prints when a job's script starts it, and when a rank does.
  void expect_as_alone(const std::string& helper, const std::string& output) const {
    const Result beside =
        run(fmt::format("rankfit run -- {} sh -c {}", mpi().launcher(1), shell_word(helper)));
    EXPECT_THAT(beside, testing::FieldsAre(0, output, ""));
    const Result within = profile(2, "endings shell " + shell_word(helper));
    EXPECT_THAT(within,
                testing::FieldsAre(0, HasSubstr(output), HasSubstr("wrote rankfit.profile (2 ranks)")));
  }

  void compile(const std::string& arguments) const { ASSERT_THAT(run("${CC:-cc} " + arguments), Succeeds()); }
};

TEST_P(Harmless, AHelperWithWeakMpiSymbolsRunsAsAlone) {
  const std::string source = source_path("tests/programs/weak_mpi.c");
  write("caller.c", "void greet(void);\nint main(void) { greet(); }\n");
  compile(source + " -o lazy");
  compile(source + " -o eager -Wl,-z,now,-z,relro");
  compile(source + " -shared -fPIC -o libweak.so");
  compile("caller.c ./libweak.so -o caller");
  expect_as_alone("./lazy && ./eager && ./caller", "serial\nserial\nserial\n");
}

TEST_P(Harmless, APluginThatFindsOurWrappersGoesOn) {
  write("host.c",
        "#include <dlfcn.h>\nint main(void) { ((void (*)(void))dlsym(dlopen(\"./libweak.so\", RTLD_NOW), "
        "\"greet\"))(); }\n");
  compile(source_path("tests/programs/weak_mpi.c") + " -shared -fPIC -o libweak.so");
  compile("host.c -o host -ldl");
  expect_as_alone("./host >/dev/null && echo done", "done\n");
}

TEST_P(Harmless, AHelperWithStubMpiFunctionsRunsAsAlone) {
  write("stubs.c", "int MPI_Init(int* c, char*** v) { return 0; }\nint MPI_Finalize(void) { return 0; }\n");
  compile("stubs.c -shared -fPIC -o libstubs.so");
  compile(source_path("tests/programs/weak_mpi.c") + " -Wl,--no-as-needed ./libstubs.so -o solver");
  expect_as_alone("./solver", "parallel\n");
}

TEST_P(Harmless, AStepWithoutMpiPassesThroughQuietly) {
  // Open MPI 5 complains at times if a rank has ended before its input is passed on.
  const std::string input = mpi().is_open_mpi() ? "--stdin none" : "";
  for (const int ranks : {1, 2})
    EXPECT_THAT(run(fmt::format("rankfit run p/ -- {} {} true", mpi().launcher(ranks), input)),
                testing::FieldsAre(0, "", ""));
  EXPECT_THAT(run("rankfit run p/ -- sh -c 'echo out; exit 4'"), testing::FieldsAre(4, "out\n", ""));
  EXPECT_EQ(run("find p -type f").out, "");
}

TEST_P(Harmless, ClosedStreamsStayClosedAndTakeNoneOfOurFiles) {
  const std::string job = fmt::format(" -- {} {} partner=1", mpi().launcher(2), mpi().program("pattern"));
  // MPICH's launcher fails by itself without a standard error.
  const int alone = run(job.substr(job.find(mpi().launcher(2))) + " 2>&-").status;
  EXPECT_EQ(run("rankfit run p/" + job + " 2>&-").status, alone);
  ASSERT_THAT(run("rankfit profile" + job), Succeeds());
  EXPECT_EQ(run("rankfit run rankfit.profile --force -v" + job + " 2>&-").status, alone);
  EXPECT_THAT(run("rankfit run p/ -- sh -c '[ ! -e /proc/$$/fd/0 -a ! -e /proc/$$/fd/2 ]' <&- 2>&-"),
              Succeeds());
}

FOR_EACH_MPI(Harmless);

using OldGlibc = MpiSandbox;

TEST_F(OldGlibc, NoPreloadedLibraryAsksForMoreThan217) {
  EXPECT_EQ(run("grep -aoh 'GLIBC_[0-9A-Z][0-9A-Z_.]*' " + build_path("lib/rankfit") +
                "/*.so | sort -V | tail -n 1")
                .out.substr(0, 10),
            "GLIBC_2.17");
}

TEST_F(OldGlibc, ProgramsWithItsLoaderRunAndRanksAreRecorded) {
  const auto mpi = std::ranges::find(mpis(), "openmpi5", &Mpi::name);
  SKIP_UNLESS(!old_glibc().empty() && mpi != mpis().end(),
              "needs conda-forge's sysroot of an old glibc, and its Open MPI 5");
  const std::string prefix =
      shell_word(std::filesystem::path(mpi->compiler).parent_path().parent_path().string());
  const std::string compiler = fmt::format(
      "cc --sysroot={0} -B{0}/usr/lib64 -L{0}/usr/lib64 -L{0}/lib64 -I{1}/include "
      "-Wl,--allow-shlib-undefined,--disable-new-dtags,"
      "-rpath,{0}/lib64:{1}/lib,--dynamic-linker={0}/lib64/ld-linux-x86-64.so.2 ",
      shell_word(old_glibc()), prefix);
  ASSERT_THAT(run(compiler + source_path("tests/programs/pattern.c") + " -o app " + prefix +
                  "/lib/libmpi.so && " + compiler + source_path("tests/programs/weak_mpi.c") + " -o serial"),
              Succeeds());
  for (const std::string options : {"", "--collect all"}) {
    // The serial one has no libpthread of its own.
    const Result result = run(fmt::format("rankfit profile {} -- {} sh -c './serial && exec ./app partner=1'",
                                          options, mpi->launcher(2)));
    ASSERT_THAT(result, testing::FieldsAre(0, "serial\nserial\n", testing::_));
    EXPECT_EQ(bytes(0, 1), 20 * 65536);
  }
}

}  // namespace
}  // namespace rankfit::test
