#include "tests/support/mpi.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <fstream>

#include "core/text.hpp"

namespace rankfit::test {

std::string Mpi::tool(const std::string& tool_name) const {
  const std::size_t name_at = compiler.rfind("mpicc");
  const bool is_shared = tool_name == "mpiexec" && compiler.ends_with("mpicc_abi");
  return shell_word(std::string(compiler).replace(name_at, is_shared ? std::string::npos : 5, tool_name));
}

std::string Mpi::c_compiler() const {
  const std::string prefix = std::filesystem::path(compiler).parent_path().parent_path();
  return fmt::format("env OMPI_CC=cc MPICH_CC=cc {} -Wl,--allow-shlib-undefined,-rpath,{}/lib", tool("mpicc"),
                     shell_word(prefix));
}

std::string Mpi::launcher(int ranks) const {
  if (!runtime_prefix.empty()) {
    return fmt::format(
        "env LD_LIBRARY_PATH={0}:{1}/lib I_MPI_ROOT={1} I_MPI_FABRICS=shm I_MPI_PIN=0 I_MPI_WAIT_MODE=1 "
        "{1}/bin/mpiexec -n {2}",
        build_path("tests/" + name), shell_word(runtime_prefix), ranks);
  }
  constexpr std::string_view crowded =
      "--oversubscribe --bind-to none --mca mpi_yield_when_idle 1 --mca pml ob1 --mca btl "
      "^tcp,openib,ofi,uct ";
  return fmt::format("{} {}-n {}", tool("mpiexec"), is_open_mpi() ? crowded : "", ranks);
}

const std::vector<Mpi>& mpis() {
  static const std::vector<Mpi> all{MPI_COMPILERS};
  return all;
}

std::string newer_mpich() { return NEWER_MPICH; }

std::optional<Mpi> standard_abi() {
  const Mpi mpi{"abi1", "abi1", STANDARD_ABI_COMPILER};
  return mpi.compiler.empty() ? std::nullopt : std::optional(mpi);
}

std::string old_glibc() { return OLD_GLIBC; }

std::optional<Mpi> system_open_mpi() {
  for (const Mpi& mpi : mpis()) {
    if (mpi.is_open_mpi() && mpi.compiler.starts_with("/usr/bin/")) return mpi;
  }
  return std::nullopt;
}

Pairs MpiSandbox::pairs(const std::string& traffic, const std::string& profile) const {
  Pairs found;
  for (const std::string_view value : {"bytes", "messages"}) {
    const Result table =
        run(fmt::format("rankfit export {} --format csv --traffic {} --value {}", profile, traffic, value));
    EXPECT_THAT(table, Succeeds());
    for (const std::string_view line : words(table.out, "\n")) {
      const auto fields = split(line, ',');
      if (!parse_digits(fields[0])) continue;
      auto& entry = found[{parse_digits(fields[0]).value(), parse_digits(fields[1]).value()}];
      (value == "bytes" ? entry.first : entry.second) = parse_digits(fields[2]).value();
    }
  }
  return found;
}

std::vector<nlohmann::json> MpiSandbox::records(const std::string& kind, const std::string& profile) {
  std::vector<nlohmann::json> found;
  std::ifstream file(profile);
  for (std::string line; std::getline(file, line);) {
    if (nlohmann::json record = nlohmann::json::parse(line); record.value("kind", "header") == kind)
      found.push_back(record);
  }
  return found;
}

}  // namespace rankfit::test
