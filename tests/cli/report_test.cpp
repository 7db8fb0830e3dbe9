#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>

#include "core/parameter.hpp"
#include "core/process/capture.hpp"
#include "planner/store/stored_json.hpp"
#include "profiler/format/records/decoder.hpp"
#include "tests/support/sandbox.hpp"

namespace rankfit::test {
namespace {

class ReportCommand : public Sandbox {
 protected:
  ReportCommand() {
    write("m.mtx", "%%MatrixMarket matrix coordinate integer general\n4 4 3\n1 3 9000\n4 2 90\n2 2 7\n");
  }

  /// Both streams, as a terminal gets them.
  std::string on_terminal(const std::string& command) const {
    write("../command", command);
    return run("TERM=xterm script -qec 'bash ../command' /dev/null </dev/null").out;
  }

  const std::string report_ = "rankfit report m.mtx --hierarchy 2:2";
};

TEST_F(ReportCommand, TheHeatMapHasSendersDownAndReceiversAcross) {
  const std::string screen = run(report_ + " | grep -o '^│.*│' | uniq").out;
  EXPECT_EQ(screen,
            "│        ████    │\n"
            "│                │\n"
            "│    ░░░░        │\n");
  const nlohmann::json figures = nlohmann::json::parse(run(report_ + " --json").out);
  EXPECT_EQ(figures.at("traffic").at("bytes"), 9090);
  EXPECT_EQ(figures.at("mapping").at("command"),
            "rankfit map m.mtx --hierarchy 2:2 --format openmpi -o placement");
}

TEST_F(ReportCommand, EvenTrafficHasAnEvenHeatMap) {
  std::string matrix = "%%MatrixMarket matrix coordinate integer general\n12 12 36\n";
  for (int pair = 0; pair < 36; ++pair) matrix += fmt::format("{} {} 1000\n", 1 + pair / 6, 7 + pair % 6);
  write("m.mtx", matrix);
  EXPECT_EQ(run("rankfit report m.mtx --hierarchy 12 | grep -o '^│.*│' | uniq").out,
            "│        ████████│\n"
            "│                │\n");
}

TEST_F(ReportCommand, TheOfferedLineIsMappedAsTheReportWas) {
  run("ln -s /bin/true your-program");
  const auto mapping = [&](const std::string& options) {
    return nlohmann::json::parse(run("rankfit report m.mtx --node core:4 --json " + options).out)
        .at("mapping");
  };
  write("m.mtx", "%%MatrixMarket matrix coordinate integer general\n4 4 3\n1 4 9000\n2 4 9000\n3 4 9000\n");
  EXPECT_EQ(mapping("--hosts a:3,b:4").at("off_node_bytes").at("mapped"), 9000)
      << "'run' keeps rank 0 on the first host";
  EXPECT_EQ(mapping("--hosts a:3,b:4 --pin none").at("off_node_bytes").at("mapped"), 9000)
      << "and each host's number of ranks";
  const nlohmann::json packed = mapping("--hosts a:3,b:4 --pin none --pack --seed 7 --effort fast");
  EXPECT_EQ(packed.at("off_node_bytes").at("mapped"), 0);
  const std::string line = packed.at("command");
  EXPECT_THAT(line, AllOf(HasSubstr("--seed 7"), HasSubstr("--effort fast"), HasSubstr(" --pack ")));
  EXPECT_THAT(run("rankfit run --dry-run" + line.substr(line.find(" m.mtx"))).err,
              HasSubstr("mapped 4 ranks"));
  EXPECT_THAT(mapping("--hosts a:3,b:4 --launcher slurm").at("command").get<std::string>(),
              AllOf(HasSubstr("rankfit map"), HasSubstr("--format slurm")));
}

TEST_F(ReportCommand, TheSummaryFitsAScreen) {
  for (const std::string profile : {"v1.profile", "v1.collected.profile"}) {
    const std::string command = "rankfit report --hierarchy 2:3 " + source_path("tests/formats/" + profile);
    const std::string screen = output_of(command);
    EXPECT_LE(std::ranges::count(screen, '\n'), 40) << screen;
    EXPECT_GT(output_of(command + " --full").size(), screen.size());
  }
}

TEST_F(ReportCommand, ColourAndProgressAreForTerminalsOnly) {
  SKIP_UNLESS(has_program("script"), "needs util-linux's script");
  EXPECT_THAT(on_terminal(report_), AllOf(HasSubstr("\033[38;5;"), HasSubstr("mapping 4 ranks ...")));
  EXPECT_THAT(on_terminal("NO_COLOR=1 " + report_), AllOf(Not(HasSubstr("\033[38")), HasSubstr("████")));
  EXPECT_THAT(on_terminal("TERM=dumb " + report_), AllOf(Not(HasSubstr("\033")), HasSubstr("████")));
  for (const std::string command : {"report", "map", "compare"}) {
    const std::string line = fmt::format("rankfit {} m.mtx --hierarchy 2:2", command);
    EXPECT_THAT(on_terminal(line), HasSubstr(" ...\r\033[K")) << command;
    const Result logged = run(line);
    EXPECT_THAT(logged, Succeeds());
    EXPECT_THAT(logged.out + logged.err, AllOf(Not(HasSubstr("\033")), Not(HasSubstr("\r")))) << command;
  }
}

TEST_F(ReportCommand, TheEndingChoosesWhatIsWritten) {
  ASSERT_THAT(run(fmt::format("{0} -o a.HTML && {0} -o b.json && {0} -o c.txt", report_)), Succeeds());
  EXPECT_THAT(read("a.HTML"), testing::StartsWith("<!doctype html>"));
  EXPECT_EQ(read("b.json"), run(report_ + " --json").out);
  EXPECT_EQ(read("c.txt"), run(report_).out);
  EXPECT_THAT(run(report_ + " -o m.mtx"), IsRefusedWith("m.mtx: the output would replace an input"));
  EXPECT_THAT(run(report_ + " -o a.pdf"), IsRefusedWith("does not write that format"));
  EXPECT_THAT(run(report_ + " -o gone/a.html"), IsRefusedWith("gone/a.html: cannot write it"));
  EXPECT_THAT(run("rankfit report m.mtx --hierarchy 1:2 -o d.html"),
              IsRefusedWith("more ranks (4) than slots (2"));
  EXPECT_THAT(files(), ElementsAre("a.HTML", "b.json", "c.txt", "m.mtx"));
}

TEST_F(ReportCommand, EveryHelpHasAnExampleWithFlagsThatExist) {
  const Result result = run("bash " + write("check", R"(
    for command in $(rankfit --help | sed -n '/^Subcommands/I,/^$/s/^  \([a-z]\+\).*/\1/p'); do
      rankfit $command --help >help
      example=$(sed -n '/^Example/{n;s/ -- .*//;p}' help)
      [[ "$example " == "  rankfit $command "* ]] && echo "$command" || echo "$command has no example" >&2
      for flag in $(grep -o ' --\?[a-z-]\+' <<<"$example"); do
        sed '/^Example/,$d' help | grep -qE -- "^ *(-., *)?$flag\b" || echo "$command has no $flag" >&2
      done
    done)"));
  EXPECT_THAT(result.out, AllOf(HasSubstr("profile\n"), HasSubstr("bind\n")));
  EXPECT_EQ(result.err, "");
}

}  // namespace
}  // namespace rankfit::test
