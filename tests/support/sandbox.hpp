#pragma once

#include <gmock/gmock.h>

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

namespace rankfit::test {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

/// Quoted for the shell where they go into a command.
std::string source_path(const std::string& relative);
std::string build_path(const std::string& relative);

/// The same for the tests' own use.
std::string source_file(const std::string& relative);

struct Result {
  int status;
  std::string out;
  std::string err;
};
std::ostream& operator<<(std::ostream& out, const Result& result);

MATCHER(Succeeds, "exits with 0") { return arg.status == 0; }
MATCHER_P(IsRefusedWith, text, "exits with 2, prints nothing, and complains of " + std::string(text)) {
  return arg.status == 2 && arg.out.empty() && arg.err.find(text) != std::string::npos;
}

/// The message of the InputError that `action` throws; empty if it throws none.
std::string refusal(const std::function<void()>& action);

/// Each test works in an empty directory, with a home and a store of its own and none of the user's settings.
class Sandbox : public testing::Test {
 protected:
  Sandbox();
  ~Sandbox() override;

  /// Returns the name.
  static std::string write(const std::string& name, const std::string& text);
  static std::string read(const std::string& name);
  static std::vector<std::string> files();

  /// Runs a bash command, with the rankfit under test first on the PATH.
  Result run(const std::string& command) const;
  /// What a command prints. The test fails unless it succeeds, so that two failures are not taken for equal.
  std::string output_of(const std::string& command) const;
  bool has_program(const std::string& name) const { return run("command -v " + name).status == 0; }
  bool is_built_with(const std::string& library) const {
    return run("rankfit --version | grep '^built with:.* " + library + "'").status == 0;
  }

 private:
  std::filesystem::path root_;
};

/// Whether a test that cannot run here is a failure, as in CI.
bool skips_are_failures();

}  // namespace rankfit::test

#define SKIP_UNLESS(condition, reason)                             \
  if (!(condition)) {                                              \
    if (::rankfit::test::skips_are_failures()) FAIL() << (reason); \
    GTEST_SKIP() << (reason);                                      \
  }
