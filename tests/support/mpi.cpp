#include "tests/support/mpi.hpp"

#include <fmt/format.h>

#include <fstream>

#include "core/text.hpp"

namespace rankfit::test {

std::string Mpi::launcher(int ranks) const {
  std::string path = compiler;
  path.replace(path.rfind("mpicc"), 5, "mpiexec");
  return fmt::format(
      "{} {}-n {}", shell_word(path),
      is_open_mpi() ? "--oversubscribe --bind-to none --mca mpi_yield_when_idle 1 --mca pml ob1 " : "",
      ranks);
}

const std::vector<Mpi>& mpis() {
  static const std::vector<Mpi> all{MPI_COMPILERS};
  return all;
}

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
