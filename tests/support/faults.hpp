#pragma once

#include <fmt/format.h>

#include <fstream>

#include "tests/support/mpi.hpp"

namespace rankfit::test {

using nlohmann::json;
using testing::EndsWith;

/// For the programs of tests/programs/faults.
class Faults : public MpiSandbox {
 protected:
  /// The most by which a reported share may differ from the program's own.
  static constexpr double three_points = 0.03;

  void SetUp() override {
    SKIP_UNLESS(run("test -e " + build_path("lib/rankfit/librankfit-samples.so")).status == 0,
                "needs libunwind");
  }

  /// "split.c:12", for the line with the comment "planted: NAME".
  static std::string planted(const std::string& file, const std::string& name) {
    std::ifstream source(source_file("tests/programs/faults/" + file));
    int number = 1;
    for (std::string line; std::getline(source, line) && !line.ends_with("// planted: " + name);) ++number;
    return fmt::format("{}:{}", file, number);
  }

  /// Compiles it into ./app, optimized.
  void build(const std::string& file, const std::string& compiler = "gcc") const {
    ASSERT_THAT(run(fmt::format("{} -O2 -g -pthread {} -o app", compiler,
                                source_path("tests/programs/faults/" + file))),
                Succeeds());
  }

  static std::string ranks(int count, const std::string& fault, const Mpi& mpi = mpis().front()) {
    return fmt::format("{} {} {}", mpi.launcher(count), mpi.program("ranks"), fault);
  }

  /// Returns the number that the program prints.
  double profile(const std::string& options, const std::string& launch) const {
    const Result result = run("rankfit profile " + options + " -- " + launch);
    EXPECT_THAT(result, Succeeds());
    return std::atof(result.out.c_str());
  }

  json json_of(const std::string& command) const {
    const Result result = run(command);
    EXPECT_THAT(result, Succeeds());
    return json::parse(result.out);
  }
  json report() const { return json_of("rankfit report rankfit.profile --json"); }

  /// On the screen and in the JSON.
  void expect_first_finding(const std::string& kind, const std::string& line,
                            std::optional<double> share) const {
    const std::string screen = run("rankfit report rankfit.profile").out;
    SCOPED_TRACE(screen);
    EXPECT_THAT(screen, testing::ContainsRegex("\n 1\\. [^ ]*" + line + ": "));
    const json first = report().at("advice").at(0);
    EXPECT_EQ(first.at("kind"), kind);
    EXPECT_THAT(first.value("location", ""), EndsWith(line));
    if (share) {
      EXPECT_NEAR(first.at("share"), *share, three_points);
    }
  }
};

/// The first entry of a list that has this value.
inline json entry_with(const json& list, const std::string& key, const json& value) {
  for (const json& entry : list) {
    if (entry.contains(key) && entry[key] == value) return entry;
  }
  throw std::runtime_error(fmt::format("no {} is {} in {}", key, value.dump(), list.dump()));
}

}  // namespace rankfit::test
