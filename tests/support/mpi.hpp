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
  std::string name;      // such as "openmpi4"
  std::string built_as;  // the name of the one whose programs and runtime it uses
  std::string compiler;
  std::string runtime_prefix{};  // of a library that runs the programs of another

  bool is_open_mpi() const { return name.starts_with("openmpi"); }

  /// The launch line up to the program, for this machine however few cores it has.
  std::string launcher(int ranks) const;
  /// The command for one of its tools, such as "mpif90".
  std::string tool(const std::string& tool_name) const;
  /// The command that builds a C program, which then finds this library by itself.
  std::string c_compiler() const;
  std::string program(const std::string& file) const { return build_path("tests/" + built_as + "/" + file); }
  std::string halo() const { return build_path("bench/" + built_as + "/halo"); }
  std::string runtime() const { return build_path("lib/rankfit/librankfit-" + built_as + ".so"); }
};

const std::vector<Mpi>& mpis();

/// The one that Debian's applications and the testbed use.
std::optional<Mpi> system_open_mpi();

/// The prefix of a later MPICH than Debian's, for its launcher; empty if there is none.
std::string newer_mpich();

/// A library with the MPI 5 standard ABI. It is not among `mpis()`, and a test builds its own programs.
std::optional<Mpi> standard_abi();

/// The root folder of an old glibc; empty if there is none.
std::string old_glibc();

/// (sender, receiver) to (bytes, messages).
using Pairs = std::map<std::pair<int, int>, std::pair<std::uint64_t, std::uint64_t>>;

class MpiSandbox : public Sandbox {
 protected:
  /// From 'rankfit export'.
  Pairs pairs(const std::string& traffic, const std::string& profile = "rankfit.profile") const;

  /// Of the messages between two ranks.
  std::uint64_t bytes(int from, int to, const std::string& traffic = "p2p") const {
    return pairs(traffic)[{from, to}].first;
  }

  static std::vector<nlohmann::json> records(const std::string& kind,
                                             const std::string& profile = "rankfit.profile");
};

/// Runs once for each MPI library.
class EachMpi : public MpiSandbox, public testing::WithParamInterface<Mpi> {
 protected:
  static const Mpi& mpi() { return GetParam(); }

  /// `program` is one of tests/programs, with its arguments.
  Result profile(int ranks, const std::string& program, const std::string& options = "") const {
    return run("rankfit profile " + options + " -- " + mpi().launcher(ranks) + " " + mpi().program("") +
               program);
  }
};

}  // namespace rankfit::test

#define FOR_EACH_MPI(Suite)                                    \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::ValuesIn(mpis()), \
                           [](const auto& test) { return test.param.name; })
