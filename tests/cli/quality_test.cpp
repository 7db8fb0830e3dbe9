#include <nlohmann/json.hpp>

#include "tests/support/sandbox.hpp"

namespace rankfit::test {
namespace {

using nlohmann::json;
using testing::ContainsRegex;

constexpr const char* matrix_header = "%%MatrixMarket matrix coordinate integer general\n";

/// On `problem`, the default costs 200,001 and the optimum 2,100.
class Quality : public Sandbox {
 protected:
  Quality() { write("m.mtx", matrix_header + std::string("4 4 3\n1 3 1000\n4 2 1000\n1 2 1\n")); }

  json json_of(const std::string& command) const {
    const Result result = run("rankfit " + command + " --json");
    EXPECT_THAT(result, Succeeds());
    return json::parse(result.out);
  }

  Result map_by_script(const std::string& body, const std::string& options = "") const {
    write("my mapper", "#!/bin/sh\n" + body + "\n");
    return run("chmod +x my*; rankfit map " + problem + " --format plain --heuristic 'exec:./my mapper' " +
               options);
  }

  const std::string problem = "m.mtx --hierarchy 2:2 --distances 1:100";
};

TEST_F(Quality, EvaluateNamesTheBestSwapAndABound) {
  const json usual = json_of("evaluate " + problem);
  EXPECT_EQ(usual.at("locally_optimal"), false);
  EXPECT_EQ(usual.at("best_swap").at("gain"), 200'001 - 2'100);
  EXPECT_EQ(usual.at("lower_bound"), 2'100);
  EXPECT_THAT(run("rankfit evaluate " + problem).out,
              ContainsRegex("best swap, of ranks (0 and 3|1 and 2), saves 197,901"));

  EXPECT_THAT(run("rankfit map -o best " + problem).err, ContainsRegex("lower bound +2,100 .*optimal"));
  const json best = json_of("evaluate --placement best " + problem);
  EXPECT_EQ(best.at("locally_optimal"), true);
  EXPECT_EQ(best.at("best_swap"), nullptr);
}

TEST_F(Quality, ExactRefusesALargeJob) {
  write("large.mtx", matrix_header + std::string("19 19 1\n1 2 1\n"));
  EXPECT_THAT(run("rankfit map large.mtx --hierarchy 4:5 --heuristic exact"),
              IsRefusedWith("at most 18 ranks"));
}

TEST_F(Quality, ADistanceMatrixHasADirection) {
  write("pair.mtx", matrix_header + std::string("2 2 1\n1 2 10\n"));
  write("d.mtx", matrix_header + std::string("3 3 6\n1 2 5\n2 1 6\n1 3 7\n3 1 8\n2 3 9\n3 2 2\n"));
  EXPECT_EQ(json_of("evaluate pair.mtx --distance-matrix d.mtx").at("cost"), 50);
  EXPECT_EQ(run("rankfit map pair.mtx --distance-matrix d.mtx --format plain").out, "2\n1\n");
  EXPECT_EQ(run("rankfit map pair.mtx --distance-matrix d.mtx --hosts a,b,c").out,
            "rank 0=c slot=0\nrank 1=b slot=0\n");
}

TEST_F(Quality, ADoubtfulDistanceMatrixIsRefused) {
  for (const auto& [entries, cause] : std::vector<std::pair<std::string, std::string>>{
           {"4 4 2\n1 2 5\n1 3 5\n", "one side of the diagonal"},
           {"5 5 10\n1 2 1\n2 3 1\n3 4 1\n4 5 1\n5 1 1\n2 1 1\n3 2 1\n4 3 1\n5 4 1\n1 5 1\n",
            "not only of neighbours"},
           {"4 4 2\n1 2 5\n1 2 6\n", "d.mtx:4: row 1 and column 2 have a distance already"},
           {"2 2 2\n1 2 5\n2 1 5\n", "more ranks (4) than slots"},
           {"5 5 12\n1 2 1\n2 1 1\n1 3 1\n3 1 1\n1 4 1\n4 1 1\n2 3 1\n3 2 1\n2 4 1\n4 2 1\n3 4 1\n4 3 1\n",
            "row 5 has no distances"},
           {"9000 9000 0\n",
            "d.mtx:2: row count '9000' is out of range; give a whole number from 1 to 8192"}}) {
    write("d.mtx", matrix_header + entries);
    EXPECT_THAT(run("rankfit map m.mtx --distance-matrix d.mtx"), IsRefusedWith(cause));
  }
}

TEST_F(Quality, AProgramGetsTheProblemAndItsAnswerIsUsed) {
  const Result result = map_by_script("cat >given; echo thinking >&2; printf '0\\n2\\n1\\n3\\n'", "--seed 7");
  EXPECT_EQ(result.out, "0\n2\n1\n3\n");
  EXPECT_THAT(result.err, HasSubstr("thinking\n"));
  json given = json::parse(read("given"));
  given.erase("seconds");
  EXPECT_EQ(given, json::parse(R"({"protocol":1,"ranks":4,"slots":4,"seed":7,"effort":"default",
      "levels":[{"distance":1,"first_slots":[0,2]},{"distance":100,"first_slots":[0]}],
      "default":[0,1,2,3],"traffic":[[0,1,1],[0,2,1000],[3,1,1000]]})"));
}

TEST_F(Quality, TheExampleProgramPairsThePartners) {
  SKIP_UNLESS(has_program("python3"), "needs Python");
  EXPECT_THAT(
      run("rankfit map " + problem + " --heuristic exec:" + source_path("examples/heaviest_pairs.py")).err,
      ContainsRegex("cost +200,001 +2,100"));
}

TEST_F(Quality, AProgramsFailureIsAMessage) {
  for (const auto& [body, cause] : std::vector<std::pair<std::string, std::string>>{
           {"exit 7", "status 7"},
           {"kill -SEGV $$", "Segmentation fault"},
           {"seq 0 2", "placed 3 of 4"},
           {"seq 0 4", "output:5: there are only 4 ranks"},
           {"seq 1 4", "output:4: slot '4' is out of range"},
           {"echo 0; seq 0 2", "ranks 0 and 1 both have slot 0"},
           {"echo hello", "output:1: slot 'hello' is not a whole number"},
           {"yes", "too much"}}) {
    EXPECT_THAT(map_by_script(body, "-o out"), IsRefusedWith(cause));
  }
  EXPECT_THAT(map_by_script("sleep 1000", "-o out --time-limit 0.3"), IsRefusedWith("the program timed out"));
  EXPECT_THAT(run("rankfit map " + problem + " --heuristic exec:absent"),
              IsRefusedWith("exec:absent: the program could not be run"));
  EXPECT_THAT(files(), Not(testing::Contains("out")));
}

TEST_F(Quality, CompareGivesEachFigureForEachHeuristic) {
  const json results = json_of("compare " + problem + " --heuristics auto,random --seeds 20").at("results");
  ASSERT_EQ(results.size(), 3);
  EXPECT_EQ(results[0].at("heuristic"), "default");
  EXPECT_EQ(results[0].at("busiest_node_bytes"), 2000);
  EXPECT_EQ(results[1].at("cost"), 2100);
  EXPECT_EQ(results[1].at("ratio"), 0.0105);
  EXPECT_EQ(results[1].at("off_node_bytes"), 1);
  EXPECT_EQ(results[1].at("spread"), 0);
  EXPECT_EQ(results[2].at("runs").size(), 20);
  EXPECT_NEAR(results[2].at("spread"), (200'100 - 2'100) / results[2].at("cost").get<double>(), 1e-6)
      << "the seeds find both the worst placement and the best";
  EXPECT_THAT(run("rankfit compare " + problem).out,
              AllOf(ContainsRegex("exact +2,100 +0.0105"), HasSubstr("tabu")));
}

TEST_F(Quality, CompareKeepsTheOtherResultsAndFileNamesAsText) {
  EXPECT_EQ(
      run("cp m.mtx '=a,b'; rankfit compare '=a,b' " + problem + " --heuristics exec:false,swap -o r.csv")
          .status,
      2);
  EXPECT_THAT(read("r.csv"),
              AllOf(HasSubstr("\"'=a,b\",swap,2100,"), ContainsRegex("m.mtx,exec:false,,,,,,,.*status 1")));
}

TEST_F(Quality, CheckFailsOnAWorseCostUntilItIsUpdated) {
  write("s", "# mine\r\ntolerance 5%\r\nnear 2001 " + problem + "\r\n'<far>' 1999   " + problem +
                 "\r\nlucky 3,000 " + problem);
  const Result result = run("mkdir other; cd other; rankfit check ../s --junit ../r.xml");
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.out,
              AllOf(ContainsRegex("near +ok"), ContainsRegex("<far> +WORSE +1,999 +2,100 +\\+5.1%"),
                    ContainsRegex("lucky +better"), HasSubstr("1 of 3 failed")));
  EXPECT_THAT(read("r.xml"), AllOf(HasSubstr("tests=\"3\" failures=\"1\""), HasSubstr("&#60;far&#62;")));
  EXPECT_THAT(run("rankfit check s --update && rankfit check s"), Succeeds());
  EXPECT_EQ(read("s"), "# mine\r\ntolerance 5%\r\nnear 2100 " + problem + "\r\n'<far>' 2100   " + problem +
                           "\r\nlucky 2100  " + problem);
}

TEST_F(Quality, CheckReportsABrokenCaseBesideTheOthers) {
  const std::string suite = "a 1 " + problem + " --heuristic exec:false\nb 1 absent.mtx\nc 2100 " + problem;
  write("s", suite);
  const Result result = run("rankfit check s --update --junit r.xml");
  EXPECT_EQ(result.status, 2);
  EXPECT_THAT(result.out, AllOf(ContainsRegex("a +ERROR"), ContainsRegex("c +ok")));
  EXPECT_THAT(result.err, HasSubstr("s:2: absent.mtx: cannot open"));
  EXPECT_THAT(read("r.xml"), AllOf(HasSubstr("errors=\"2\""), HasSubstr("<error message=\"s:1: exec:false")));
  EXPECT_EQ(read("s"), suite);
}

TEST_F(Quality, ASlurmJobChangesTheSummaryButNotACheck) {
  const std::string options = "m.mtx --hierarchy 2:2:1 --distances 1:100:200";
  const std::string in_job = "SLURM_JOB_ID=1 SLURM_JOB_NODELIST=a rankfit ";
  EXPECT_THAT(run(in_job + "map " + options).err, HasSubstr("fixes its core too would reach 2,100"));
  write("s", "a 2100 " + options);
  EXPECT_THAT(run(in_job + "check s"), Succeeds());
}

TEST_F(Quality, TheSummarySaysWhenTheSearchWasCutShort) {
  const std::string map =
      "rankfit map " + source_path("bench/captures/lammps-rcb-256.mtx") + " --hierarchy 8:2:16 --effort ";
  EXPECT_THAT(run(map + "strong --time-limit 0.01").err, HasSubstr("cut short"));
  EXPECT_THAT(run(map + "fast --time-limit 1000").err,
              AllOf(HasSubstr("verdict"), Not(HasSubstr("cut short"))));
}

TEST_F(Quality, ATinyChangeIsNotRoundedUp) {
  write("s", "tiny 200000 " + problem + " --heuristic block");
  EXPECT_THAT(run("rankfit check s").out, HasSubstr("<0.1% more"));
}

TEST_F(Quality, CheckDoesNotPassACaseWithoutACost) {
  write("s", "new - " + problem);
  EXPECT_THAT(run("rankfit check s"),
              testing::FieldsAre(1, ContainsRegex("new +NO COST STORED"), testing::_));
}

TEST_F(Quality, ABadSuiteIsRefusedAndLeftAlone) {
  for (const auto& [text, cause] : std::vector<std::pair<std::string, std::string>>{
           {"# nothing\n", "no cases"},
           {"version 2\n", "version '2'"},
           {"tolerance 0.01\n", "in percent"},
           {"a 2.1e3 " + problem, "whole digits"},
           {"a - " + problem + "\na - " + problem, "s:2: line 1 has the name"},
           {"a - " + problem + " --efort fast", "not expected: fast --efort"}}) {
    write("s", text);
    EXPECT_THAT(run("rankfit check s --update"), IsRefusedWith(cause));
    EXPECT_EQ(read("s"), text);
  }
}

TEST_F(Quality, ASuiteOfVersion1StillPasses) {
  EXPECT_THAT(run("rankfit check " + source_path("tests/formats/v1.suite")).out, HasSubstr("2 of 2 passed"));
}

TEST_F(Quality, TheProjectsOwnSuiteCatchesAWeakerSearch) {
  const std::string captures = "ln -sf " + source_path("bench/captures") + " .; grep captures/ " +
                               source_path("bench/quality.suite") + " | grep -e '-64 '";
  EXPECT_THAT(run(captures + " >s; rankfit check s"), Succeeds());
  const Result result = run(captures + " | sed 's/$/ --heuristic greedy/' >s; rankfit check s");
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.out, HasSubstr("WORSE"));
}

using WeakBound = Sandbox;

TEST_F(WeakBound, IsLeftOutOfTheSummaryAndStaysInTheJson) {
  const std::string grid = " --grid 16x16x8 --hierarchy 32:2:32 ";
  EXPECT_THAT(run("rankfit map -o boxes" + grid).err, ContainsRegex("lower bound .* gap [0-9]\\.[0-9]%"));
  EXPECT_THAT(run("rankfit map -o random --heuristic random" + grid).err,
              AllOf(HasSubstr("cost"), Not(HasSubstr("lower bound"))));
  EXPECT_THAT(output_of("rankfit evaluate --placement random" + grid), Not(HasSubstr("lower bound")));
  EXPECT_THAT(output_of("rankfit evaluate --placement random --json" + grid),
              ContainsRegex("lower_bound.:[1-9]"));
}

}  // namespace
}  // namespace rankfit::test
