#include <regex>
#include <sstream>

#include "tests/support/faults.hpp"

namespace rankfit::test {
namespace {

class Io : public Faults {
 protected:
  using Counts = std::array<std::uint64_t, 3>;  // calls, bytes read and bytes written

  /// By file.
  std::map<std::string, Counts> traced(const std::string& command) const {
    EXPECT_THAT(
        run("rm -rf data trace.*; mkdir data; strace -ff -y -s 0 -o trace -e "
            "trace=openat,close,read,write,pread64,pwrite64,readv,writev,preadv,pwritev,fsync,fdatasync " +
            command + "; rm data/*"),
        Succeeds());
    const std::regex call(R"((\w+)\(.*?(data/\w+).* = (-?\d+).*)");
    std::map<std::string, Counts> files;
    std::istringstream lines(output_of("cat trace.*"));
    std::smatch match;
    for (std::string line; std::getline(lines, line);) {
      if (!std::regex_match(line, match, call)) continue;
      Counts& counts = files[match[2]];
      ++counts[0];
      if (match.str(1).find("read") != std::string::npos) counts[1] += std::stoull(match[3]);
      if (match.str(1).find("write") != std::string::npos) counts[2] += std::stoull(match[3]);
    }
    return files;
  }

  static Counts counts_in(const json& row) {
    return {row.at("calls"), row.at("read_bytes"), row.at("written_bytes")};
  }
};

TEST_F(Io, CallsAndBytesAreThoseThatStraceSees) {
  SKIP_UNLESS(run("strace -o /dev/null true").status == 0, "needs strace");
  for (const std::string compiler : {"gcc", "gcc -D_FORTIFY_SOURCE=2 -D_FILE_OFFSET_BITS=64"}) {
    build("files.c", compiler);
    std::map<std::string, Counts> expected = traced("./app data/threaded");
    ASSERT_EQ(expected.size(), 4);
    profile("--collect io", "./app data/threaded");
    const json io = report().at("io");
    std::map<std::string, Counts> found;
    for (const json& row : io.at("files")) found[row.at("name")] = counts_in(row);
    // stdio's calls are the program's, of which few reach the kernel.
    expected["data/stream"][0] = 10'014;
    EXPECT_EQ(found, expected) << compiler;
    const json line = entry_with(io.at("lines"), "calls", 2 * 3000);
    EXPECT_THAT(line.at("location"), EndsWith(planted("files.c", "write")));
  }
}

TEST_F(Io, TheTotalsNeedNoCollectorAndLeaveOutMpisOwnFiles) {
  write("main.c",
        "#include <mpi.h>\nint files(int, char**);\nint main(void) { MPI_Init(0, 0); files(1, 0); return "
        "MPI_Finalize(); }\n");
  const Mpi& mpi = mpis().front();
  ASSERT_THAT(
      run(fmt::format("mkdir data && gcc -O2 -g -c -Dmain=files {} && {} main.c files.o -pthread -o app",
                      source_path("tests/programs/faults/files.c"), mpi.compiler)),
      Succeeds());
  profile("--collect io", mpi.launcher(1) + " ./app");
  const json collected = report().at("io");
  EXPECT_EQ(collected.at("files").size(), 3) << collected.at("files");
  run("rm data/*");
  profile("", mpi.launcher(1) + " ./app");
  const json totals = report().at("io");
  EXPECT_EQ(totals.at("files"), json::array());
  // Only the collector sees the calls for one character.
  const Counts all = counts_in(collected);
  EXPECT_EQ(counts_in(totals), (Counts{all[0] - 4, all[1] - 1, all[2] - 2}));
}

TEST_F(Io, OddCallsReturnWhatTheyWouldAlone) {
  write("old.c",
        "int getline(char* line, int most, long any) { return most; }\nint call_own_getline(void) { return "
        "getline(0, 7, 8); }\n");
  ASSERT_THAT(run("gcc -shared -fPIC old.c -o libold.so && gcc " +
                  source_path("tests/programs/faults/odd_io.c") + " $PWD/libold.so -o app"),
              Succeeds());
  EXPECT_EQ(output_of("rankfit profile --collect io -- ./app"), output_of("./app"));
  EXPECT_EQ(entry_with(report().at("io").at("files"), "name", ".").at("written_bytes"), 0);
}

TEST_F(Io, AJobThatIsKilledInAWriteHasThatTime) {
  write("stuck.c",
        "#include <unistd.h>\nchar data[1 << 20];\nint main(void) { return write(1, data, sizeof data) < 0; "
        "}\n");
  ASSERT_THAT(run("gcc stuck.c -o app"), Succeeds());
  run("rankfit profile --collect io -- timeout 1 ./app | sleep 1.5");
  EXPECT_EQ(report().at("diagnosis").at("kind"), "io");
}

TEST_F(Io, FortranAndCppStreamsAreSeen) {
  SKIP_UNLESS(has_program("gfortran"), "needs gfortran");
  write("out.f90",
        "open(10, file='out.dat', access='stream')\ndo i = 1, 50000\nwrite(10) i\nend do\nclose(10)\nend\n");
  write("out.cpp",
        "#include <fstream>\nint main() { std::ofstream out(\"out.dat\"); for (int i = 0; i < 50000; ++i) "
        "out << \"four\"; }\n");
  for (const std::string compile : {"gfortran -g out.f90", "g++ -g out.cpp"}) {
    ASSERT_THAT(run(compile + " -o app"), Succeeds());
    profile("--collect io", "./app");
    EXPECT_EQ(entry_with(report().at("io").at("files"), "name", "out.dat").at("written_bytes"), 200'000)
        << compile;
  }
}

}  // namespace
}  // namespace rankfit::test
