#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <ctime>

#include "core/mpi_library.hpp"
#include "core/process/capture.hpp"
#include "core/process/process_table.hpp"
#include "tests/support/sandbox.hpp"

namespace rankfit::test {
namespace {

using namespace std::chrono_literals;
using End = CapturedOutput::End;
using Capture = Sandbox;

CapturedOutput capture_shell(const std::string& script, std::chrono::milliseconds timeout = 60s) {
  return capture_output({"sh", "-c", script}, {std::chrono::steady_clock::now() + timeout, 1 << 24});
}

TEST_F(Capture, KeepsBothStreamsAndTheStatus) {
  const CapturedOutput result =
      capture_shell("head -c 3000000 /dev/zero; echo first >&2; echo last >&2; exit 3");
  EXPECT_EQ(result.output.size(), 3'000'000);
  EXPECT_EQ(result.failure(), "the program ended with status 3 (last)");
}

TEST_F(Capture, EndsACommandThatHangsAndKeepsWhatItSaid) {
  const CapturedOutput result = capture_shell("echo early; sleep 1000", 1s);
  EXPECT_EQ(result.end, End::timed_out);
  EXPECT_EQ(result.output, "early\n");
}

TEST_F(Capture, DoesNotWaitForWhatACommandLeavesRunning) {
  const CapturedOutput result = capture_shell("sleep 1000 & echo done");
  EXPECT_EQ(result.failure(), std::nullopt);
  EXPECT_EQ(result.output, "done\n");
}

TEST_F(Capture, TellsOtherEndsApart) {
  EXPECT_EQ(capture_shell("yes").end, End::printed_too_much);
  EXPECT_EQ(capture_shell("kill -KILL $$").end, End::killed_by_signal);
  EXPECT_EQ(capture_output({"./missing"}, {std::chrono::steady_clock::now() + 60s}).end, End::not_started);
}

using Abi = MpiLibrary::Abi;
using Vendor = MpiLibrary::Vendor;

MATCHER_P3(IsLibrary, vendor, abi, version, "") {
  return arg.vendor == vendor && arg.abi == abi && arg.version == version;
}

TEST(MpiLibrary, IsKnownByItsVersionText) {
  EXPECT_THAT(MpiLibrary::from_version_text("mpirun (Open MPI) 5.0.8"),
              IsLibrary(Vendor::open_mpi, Abi::open_mpi, 5U));
  EXPECT_THAT(MpiLibrary::from_version_text("MPI VERSION : CRAY MPICH version 8.1.27 (ANL base 3.4a2)"),
              IsLibrary(Vendor::cray, Abi::mpich, 8U));
  EXPECT_THAT(MpiLibrary::from_version_text("HYDRA build details:\n Version: 4.0.2"),
              IsLibrary(Vendor::mpich, Abi::mpich, 4U));
  EXPECT_THAT(MpiLibrary::from_version_text("something else 3"),
              IsLibrary(Vendor::unknown, Abi::unknown, 0U));
}

TEST(MpiLibrary, IsKnownByItsFile) {
  const auto of = [](std::string_view name, std::string_view real = "") {
    return MpiLibrary::from_file_name(name, real);
  };
  EXPECT_THAT(of("libmpi.so.40", "libmpi.so.40.30.4").value(),
              IsLibrary(Vendor::open_mpi, Abi::open_mpi, 4U));
  EXPECT_THAT(of("libmpi.so.40", "libmpi.so.40.40.7").value(),
              IsLibrary(Vendor::open_mpi, Abi::open_mpi, 5U));
  EXPECT_THAT(of("libmpi_gnu_123.so.12").value(), IsLibrary(Vendor::cray, Abi::mpich, 0U));
  EXPECT_THAT(of("libmpich.so.12").value(), IsLibrary(Vendor::mpich, Abi::mpich, 0U));
  EXPECT_THAT(of("libmpi_abi.so.1").value(), IsLibrary(Vendor::unknown, Abi::standard, 0U));
  EXPECT_THAT(of("libmpi_abi.so.0").value(), IsLibrary(Vendor::unknown, Abi::unknown, 0U));
  for (const char* name : {"libmpi_mpifh.so.40", "libmpi_gtl_hsa.so.0", "libmpifort.so.12", "libmpiseq.so"})
    EXPECT_FALSE(of(name)) << name;
}

TEST(ProcessTable, AProcessThatHasEndedIsNotBusyThoughNobodyHasReapedIt) {
  const pid_t child = ::fork();
  if (child == 0) {
    while (std::clock() < CLOCKS_PER_SEC / 4) continue;
    ::_exit(0);
  }
  siginfo_t news{};
  ASSERT_EQ(::waitid(P_PID, child, &news, WEXITED | WNOWAIT), 0);
  const std::vector<Task> children = descendants_of(::getpid());
  const auto found = std::ranges::find(children, child, &Task::id);
  ASSERT_NE(found, children.end());
  EXPECT_FALSE(found->is_busy() || found->is_alive());
  ::waitpid(child, nullptr, 0);
}

}  // namespace
}  // namespace rankfit::test
