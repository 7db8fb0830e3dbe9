#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <csignal>

#include "tests/support/mpi.hpp"

namespace rankfit::test {
namespace {

class Limits : public MpiSandbox {
 protected:
  const std::string edges = source_path("tests/data/matrices/edges.csv");
  const std::string machine = " --hierarchy 2:4";
};

TEST_F(Limits, CompressedAndPipedInputGivesThePlainFilesResult) {
  for (const std::string& file : {edges, source_path("tests/formats/v1.profile")}) {
    const std::string plain = run("rankfit export " + file).out;
    ASSERT_THAT(plain, HasSubstr("MatrixMarket"));
    EXPECT_EQ(run("gzip < " + file + " > in.gz; rankfit export in.gz").out, plain);
    EXPECT_EQ(run("cat in.gz | rankfit export -").out, plain);
    EXPECT_EQ(run("rankfit export - < " + file).out, plain);
    EXPECT_THAT(run("head -c -6 in.gz | rankfit export -"),
                IsRefusedWith("standard input: the gzip file is truncated"));
  }
  const Result job = run("echo text | rankfit run - -- cat");
  EXPECT_EQ(job.out, "text\n");
  EXPECT_THAT(job.err, HasSubstr("standard input is the job's"));
}

TEST_F(Limits, TheLocaleChangesNothing) {
  SKIP_UNLESS(run("localedef -i de_DE -f UTF-8 ./de_DE.UTF-8").status == 0,
              "needs the sources of the locales");
  const std::string german = "export LOCPATH=$PWD LC_ALL=de_DE.UTF-8; ";
  ASSERT_EQ(run(german + "/usr/bin/printf %.1f 1").out, "1,0");
  const std::string command = "rankfit evaluate " + source_path("tests/data/matrices/dense.txt") +
                              " --hosts a,b --node core:4 --bandwidth nic=2.5Gbit/s --json";
  EXPECT_EQ(output_of(german + command), output_of(command));
}

TEST_F(Limits, InputBeyondALimitIsRefusedInLittleMemory) {
  // The sanitizers reserve terabytes of addresses.
  const std::string cap =
      run("ldd $(command -v rankfit) | grep asan").status == 0 ? "" : "ulimit -v 1000000; ";
  const std::string banner = "echo '%%MatrixMarket matrix coordinate real general'; ";
  const std::vector<std::pair<std::string, std::string>> matrices{
      {banner + "echo 1000 1000 1000000000000", "entry count '1000000000000' is beyond the limit"},
      {banner + "echo 16777216 16777216 4000000000",
       "the file is truncated: it ends after 0 of 4000000000 entries"},
      {banner + "echo 16777217 16777217 1", "from 1 to 16777216"},
      {"echo 16777216 4000000000 1; echo 2 5", "header calls for 8000000000"},
      {"echo 0; echo 16777216 4000000000; echo 0 010", "the Scotch graph is truncated"},
      {"yes 1, | tr -d '\\n'", "longer than 64 MiB"},
      {"for i in 1 2; do yes 1, | head -9999999 | tr -d '\\n'; echo 1; done", "65536 rows and columns"},
      {"yes text", "neither a profile nor a matrix"}};
  for (const auto& [source, complaint] : matrices)
    EXPECT_THAT(run(fmt::format("({}) | ({}rankfit map -{})", source, cap, machine)),
                IsRefusedWith(complaint));
  const std::vector<std::pair<std::string, std::string>> machines{
      {"--hosts 'n[1-2000][1-2000]' --node core:2", "--hosts: the list has more than 1048576 hosts"},
      {"--hierarchy 65536:65536", "--hierarchy: the machine has more than 33554432 cores"},
      {"--machine <(yes '[' | head -999999)", "the JSON is nested more than 64 deep"},
      {"--machine <(echo '{\"hosts\": ['; yes '\"a\",')", "the file is larger than 16 MiB"},
      {"--hosts a --node core:2 --network <(yes '[' | head -999999)", "this is not valid YAML"},
      {"--hosts a --node core:2 --network <(yes -- '- a')", "the file is larger than 16 MiB"},
      {"--hosts a --node core:2 --network <(echo 's[1-9999].t[1-9999].a')", "too many links"},
      {"--hosts a --node 'package:99999 core:99999'", "--node: the node has more than 8192 CPUs"}};
  for (const auto& [flags, complaint] : machines)
    EXPECT_THAT(run(fmt::format("{}rankfit map {} {}", cap, edges, flags)), IsRefusedWith(complaint))
        << flags;
}

TEST_F(Limits, AMisspeltKeyIsAnsweredWithTheNearest) {
  write("m.json", "{\n\"heirarchy\": \"2:2\"}");
  EXPECT_THAT(run("rankfit topology --machine m.json"),
              AllOf(IsRefusedWith("m.json:2: unknown key"), IsRefusedWith("did you mean 'hierarchy'?")));
  write("m.json", R"({"hosts": "a", "network": {"tpye": "flat"}})");
  EXPECT_THAT(run("rankfit topology --machine m.json"),
              IsRefusedWith("unknown key 'tpye'; did you mean 'type'?"));
  write("m.json", R"({"colour": 1})");
  EXPECT_THAT(run("rankfit topology --machine m.json"),
              AllOf(IsRefusedWith("m.json:1: unknown key 'colour'; use one of: "),
                    Not(IsRefusedWith("did you mean"))));
}

TEST_F(Limits, AMachineFileMayWriteWholeNumbersAsReals) {
  write("m.json", R"({"hierarchy": [2.0, 4], "distances": [1, 1.5e3]})");
  EXPECT_EQ(output_of("rankfit evaluate --json --machine m.json " + edges),
            output_of("rankfit evaluate --json --distances 1:1500 " + edges + machine));
  EXPECT_THAT(run("sed -i s/1.5e3/1.5/ m.json; rankfit topology --machine m.json"),
              IsRefusedWith("'1.5' is not a whole number"));
}

TEST_F(Limits, AnInterruptedMapWritesItsBestSoFar) {
  const std::string job =
      " <(awk 'BEGIN { for (i = 0; i < 40000; i++) print i % 8000, i * i % 7993, 1 + i % 99 }') --hierarchy "
      "8:10:100";
  for (const int signal : {SIGINT, SIGTERM}) {
    // It blocks the signal once it has read its input.
    const Result result =
        run("set -m; rankfit map" + job + " --effort strong --format plain -o placement & " +
            "until (( 0x$(awk '/SigBlk/ { print $2 }' /proc/$!/status) & 0x4000 )); do sleep 0.05; done; " +
            "sleep 0.5; kill -" + std::to_string(signal) + " $! $!; trap : INT; wait $!");
    EXPECT_EQ(result.status, 128 + signal);
    EXPECT_THAT(result.err, HasSubstr("interrupted; this is the best placement so far"));
    const auto figures = nlohmann::json::parse(
        run("rankfit evaluate" + job + " --placement placement --json; rm placement").out);
    EXPECT_LE(figures.at("cost").get<double>(), figures.at("default_cost").get<double>());
  }
}

TEST_F(Limits, AFullDiskLeavesTheOldFileWholeAndNoOther) {
  for (const std::string& command :
       {std::string("rankfit map --grid 32x32 --hierarchy 32:32"),
        "rankfit report --json " + source_path("tests/formats/v1.collected.profile")}) {
    write("out", "the old one");
    EXPECT_THAT(run("ulimit -f 1; " + command + " -o out"), IsRefusedWith("out: cannot write it"));
    EXPECT_EQ(read("out"), "the old one");
    EXPECT_THAT(files(), ElementsAre("out"));
  }
}

TEST_F(Limits, AJobsFilesArePrivateAndItsProfileHoldsNoVariables) {
  const Mpi& mpi = mpis().front();
  const std::string job = " sh -c '\"$0\" 1; stat -c %a *.parts*' " + mpi.halo();
  const Result result = run("umask 0; PASSWORD=hunter2 rankfit profile -- " + mpi.launcher(1) + job);
  EXPECT_THAT(result.out, testing::EndsWith("\n700\n")) << result;
  EXPECT_THAT(read("rankfit.profile"), AllOf(HasSubstr("\"rank\""), Not(HasSubstr("hunter2")),
                                             Not(HasSubstr("PASSWORD")), Not(HasSubstr("PATH"))));
}

}  // namespace
}  // namespace rankfit::test
