#include "tests/support/sandbox.hpp"

#include <fmt/format.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <fstream>
#include <sstream>

#include "core/text.hpp"

namespace rankfit::test {

namespace fs = std::filesystem;

namespace {

constexpr const char* require_all_variable = "RANKFIT_REQUIRE_ALL_TESTS";

/// How the names begin of the variables that change what rankfit, a launcher or a tool does. Those by which
/// a site's compilers and MPI find their own files are not among them.
constexpr std::array settings_of_the_user{
    // rankfit, also where a site preloads it, and the testbed
    "RANKFIT_", "XDG_STATE_HOME=", "LD_PRELOAD=", "TESTBED_",
    "NCCL_PROFILER_PLUGIN=", "CUDA_INJECTION64_PATH=",
    // batch systems
    "SLURM", "SRUN_", "SBATCH_", "SALLOC_", "PBS_", "LSB_", "CSM_", "FLUX_", "PE_HOSTFILE=", "SGE_",
    "JOB_ID=", "JOB_NAME=", "LOADL_", "COBALT_", "OAR_",
    // launchers
    "OMPI_MCA_", "OMPI_COMM_", "PRTE_MCA_", "PMI_", "PMIX_RANK=", "PMIX_NAMESPACE=", "MPI_LOCAL", "HYDRA_",
    "MPIR_CVAR_", "MPICH_RANK_", "MV2_", "MVP_", "I_MPI_PIN", "I_MPI_PERHOST=", "I_MPI_HYDRA_", "I_MPI_JOB_",
    "PALS_", "CRAY_MPICH_VERSION=",
    // threads, devices and the node
    "OMP_", "GOMP_", "KMP_", "ACC_",
    "CUDA_VISIBLE_DEVICES=", "ROCR_VISIBLE_DEVICES=", "ZE_AFFINITY_MASK=", "UCX_NET_DEVICES=", "UCX_TLS=",
    "HWLOC_XMLFILE=", "HWLOC_SYNTHETIC=", "HWLOC_FSROOT=", "HWLOC_THISSYSTEM=",
    // the shell and its tools
    "BASH_ENV=", "BASH_FUNC_", "LANG=", "LANGUAGE=", "LC_", "NO_COLOR=", "DESTDIR="};

/// The tests may themselves run in a job, at a site, or beside an installed rankfit.
void forget_the_users_settings() {
  std::vector<std::string> names;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view setting = *entry;
    if (std::ranges::any_of(settings_of_the_user,
                            [&](const char* start) { return setting.starts_with(start); }))
      names.emplace_back(setting.substr(0, setting.find('=')));
  }
  for (const std::string& name : names) {
    if (name != require_all_variable && !name.starts_with("RANKFIT_TEST_")) ::unsetenv(name.c_str());
  }
  // Slurm's commands then fail at once, and do not ask the site's controller about made-up hosts.
  ::setenv("SLURM_CONF", "/dev/null", 1);
}

/// For the tests that have no sandbox.
class PlainEnvironment : public testing::Environment {
  void SetUp() override { forget_the_users_settings(); }
};
[[maybe_unused]] const testing::Environment* const plain_environment =
    testing::AddGlobalTestEnvironment(new PlainEnvironment);

}  // namespace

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
  forget_the_users_settings();
  fs::create_directory(root_ / "home");
  ::setenv("HOME", (root_ / "home").c_str(), 1);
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

std::string Sandbox::output_of(const std::string& command) const {
  const Result result = run(command);
  EXPECT_THAT(result, Succeeds()) << command;
  return result.out;
}

bool skips_are_failures() { return std::getenv(require_all_variable) != nullptr; }

}  // namespace rankfit::test
