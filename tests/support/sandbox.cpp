#include "tests/support/sandbox.hpp"

#include <fmt/format.h>
#include <sys/wait.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <sstream>

#include "core/text.hpp"

namespace rankfit::test {

namespace fs = std::filesystem;

std::string source_path(const std::string& relative) { return shell_word(SOURCE_DIR "/" + relative); }
std::string source_file(const std::string& relative) { return SOURCE_DIR "/" + relative; }
std::string build_path(const std::string& relative) { return shell_word(BUILD_DIR "/" + relative); }

std::ostream& operator<<(std::ostream& out, const Result& result) {
  return out << "status " << result.status << "\nout: " << result.out << "\nerr: " << result.err;
}

std::string refusal(const std::function<void()>& action) {
  try {
    action();
  } catch (const InputError& error) {
    return error.what();
  }
  return "";
}

Sandbox::Sandbox() {
  std::string root = fs::temp_directory_path() / "rankfit-test-XXXXXX";
  root_ = ::mkdtemp(root.data());
  fs::create_directory(root_ / "work");
  fs::current_path(root_ / "work");
  // The tests may themselves run in a job, or at a site.
  for (const char* name :
       {"SLURM_JOB_NODELIST", "SLURM_JOB_ID", "PBS_NODEFILE", "LSB_MCPU_HOSTS", "LSB_DJOB_HOSTFILE",
        "LSB_HOSTS", "FLUX_URI", "PE_HOSTFILE", "RANKFIT_MACHINE", "RANKFIT_STORE_MB"})
    ::unsetenv(name);
  ::setenv("RANKFIT_STORE", (root_ / "store").c_str(), 1);
}

Sandbox::~Sandbox() {
  std::error_code ignored;
  fs::current_path(root_.parent_path(), ignored);
  fs::remove_all(root_, ignored);
}

std::string Sandbox::write(const std::string& name, const std::string& text) {
  std::ofstream(name) << text;
  return name;
}

std::string Sandbox::read(const std::string& name) {
  std::ostringstream text;
  text << std::ifstream(name).rdbuf();
  return text.str();
}

std::vector<std::string> Sandbox::files() {
  std::vector<std::string> names;
  for (const fs::path& path : fs::directory_iterator(".")) names.push_back(path.filename());
  std::ranges::sort(names);
  return names;
}

Result Sandbox::run(const std::string& command) const {
  const std::string line = fmt::format(
      "PATH={}:$PATH OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMP_NUM_THREADS=1 "
      "bash -o pipefail -c {} </dev/null >../out 2>../err",
      build_path("bin"), shell_word(command));
  const int status = std::system(line.c_str());
  return {WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status), read(root_ / "out"),
          read(root_ / "err")};
}

bool skips_are_failures() { return std::getenv("RANKFIT_REQUIRE_ALL_TESTS") != nullptr; }

}  // namespace rankfit::test
