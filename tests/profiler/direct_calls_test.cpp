#include <fmt/format.h>

#include "core/text.hpp"
#include "tests/support/mpi.hpp"

// Programs that search the MPI library itself for its functions, and so pass a preloaded library by.
namespace rankfit::test {
namespace {

Pairs each_way(std::uint64_t bytes, std::uint64_t messages) {
  return {{{0, 1}, {bytes, messages}}, {{1, 0}, {bytes, messages}}};
}

class DeepBinding : public EachMpi {
 protected:
  void SetUp() override {
    const std::string folder = source_path("tests/programs/languages");
    ASSERT_THAT(run(fmt::format("{0} -shared -fPIC -Wl,-z,now,-z,relro {1}/exchange.c -o plain.so && "
                                "cp plain.so deep.so && cp plain.so deep2.so && cc {1}/deep_host.c -o host",
                                mpi().c_compiler(), folder)),
                Succeeds());
  }

  Result record(const std::string& program) const {
    return run("rankfit profile -- " + mpi().launcher(2) + " " + program);
  }
};
FOR_EACH_MPI(DeepBinding);

TEST_P(DeepBinding, PluginsAreRecordedWheneverTheyAreLoaded) {
  const Result result =
      record("./host ./deep.so - ./plain.so start ./deep.so exchange ./deep2.so exchange ./deep.so finish");
  ASSERT_THAT(result, Succeeds());
  EXPECT_EQ(pairs("p2p"), each_way(2048, 4));
  EXPECT_THAT(records("unrecorded"), IsEmpty());
}

class DirectCalls : public MpiSandbox {
 protected:
  void SetUp() override {
    SKIP_UNLESS(system_open_mpi() && run("/usr/bin/python3 -c 'import mpi4py'").status == 0,
                "needs Debian's python3-mpi4py");
  }

  Result record(const std::string& when, const std::string& preload = "") const {
    return run(fmt::format("LD_PRELOAD={} rankfit profile -- {} /usr/bin/python3 {} {}", preload,
                           system_open_mpi()->launcher(2), source_path("tests/programs/languages/direct.py"),
                           when));
  }
};

TEST_F(DirectCalls, CtypesIsRecorded) {
  ASSERT_THAT(record("late"), Succeeds());
  EXPECT_EQ(pairs("p2p"), each_way(1000, 1));
  EXPECT_THAT(records("unrecorded"), IsEmpty());
}

TEST_F(DirectCalls, PointersFromBeforeMpiInitAreNamedAsUnrecorded) {
  ASSERT_THAT(record("early"), Succeeds());
  EXPECT_THAT(run("rankfit map rankfit.profile --hierarchy 2").err,
              HasSubstr("not recorded: any calls through pointers"));
}

TEST_F(DirectCalls, AnUnseenStartIsNamedWithARemedyThatWorks) {
  const Result unseen = record("alone");
  EXPECT_THAT(unseen, Succeeds());
  constexpr std::string_view remedy = "to record them, add ";
  ASSERT_THAT(unseen.err, AllOf(HasSubstr("MPI calls are not recorded"), HasSubstr(std::string(remedy))));
  const std::string library(
      words(std::string_view(unseen.err).substr(unseen.err.find(remedy) + remedy.size()), " ").at(0));

  EXPECT_THAT(record("alone", library).err, Not(HasSubstr("not recorded")));
  EXPECT_EQ(pairs("p2p"), each_way(1000, 1));
}

/// As Darshan does. If its search found a wrapper of ours, the two would call each other for ever.
TEST_F(DirectCalls, AToolThatSearchesForTheNextFunctionFindsTheLibrarys) {
  write("tool.c", R"c(#define _GNU_SOURCE
      #include <dlfcn.h>
      #include <mpi.h>
      #include <stdio.h>
      int PMPI_Barrier(MPI_Comm comm) {
        puts("tool");
        return ((int (*)(MPI_Comm))dlsym(RTLD_NEXT, "PMPI_Barrier"))(comm);
      }
      int MPI_Barrier(MPI_Comm comm) __attribute__((alias("PMPI_Barrier")));)c");
  const Mpi mpi = system_open_mpi().value();
  ASSERT_THAT(run(fmt::format("{0} -shared -fPIC -Wl,--hash-style=sysv tool.c -o tool.so && {0} {1} -o ring",
                              mpi.c_compiler(), source_path("tests/programs/languages/ring.c"))),
              Succeeds());
  EXPECT_EQ(output_of("LD_PRELOAD=$PWD/tool.so rankfit profile -- " + mpi.launcher(2) + " ./ring"),
            "tool\ntool\n");
}

}  // namespace
}  // namespace rankfit::test
