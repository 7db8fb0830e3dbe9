#pragma once

#include <nlohmann/json.hpp>

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "tests/support/sandbox.hpp"

namespace rankfit::test {

/// An MPI library that the runtime was built for.
struct Mpi {
  std::string name;  // such as "openmpi4"
  std::string compiler;

  bool is_open_mpi() const { return name.starts_with("openmpi"); }

  /// The launch line up to the program, for this machine however few cores it has.
  std::string launcher(int ranks) const;
  std::string program(const std::string& file) const { return build_path("tests/" + name + "/" + file); }
  std::string halo() const { return build_path("bench/" + name + "/halo"); }
  std::string runtime() const { return build_path("lib/rankfit/librankfit-" + name + ".so"); }
};

const std::vector<Mpi>& mpis();

/// The one that Debian's applications and the testbed use.
std::optional<Mpi> system_open_mpi();

/// (sender, receiver) to (bytes, messages).
using Pairs = std::map<std::pair<int, int>, std::pair<std::uint64_t, std::uint64_t>>;

class MpiSandbox : public Sandbox {
 protected:
  /// From 'rankfit export'.
  Pairs pairs(const std::string& traffic, const std::string& profile = "rankfit.profile") const;

  static std::vector<nlohmann::json> records(const std::string& kind,
                                             const std::string& profile = "rankfit.profile");
};

/// Runs once for each MPI library.
class EachMpi : public MpiSandbox, public testing::WithParamInterface<Mpi> {
 protected:
  static const Mpi& mpi() { return GetParam(); }

  /// `program` is one of tests/programs, with its arguments.
  Result profile(int ranks, const std::string& program) const {
    return run("rankfit profile -- " + mpi().launcher(ranks) + " " + mpi().program("") + program);
  }
};

}  // namespace rankfit::test

#define FOR_EACH_MPI(Suite)                                    \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::ValuesIn(mpis()), \
                           [](const auto& test) { return test.param.name; })
