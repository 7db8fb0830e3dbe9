#include "analysis/advice/program_hints.hpp"

#include <fmt/format.h>
#include <fnmatch.h>

#include <array>

#include "core/text.hpp"

namespace rankfit {
namespace {

struct KnownProgram {
  const char* pattern;  // of its file's name
  const char* title;
  const char* balance;
  const char* communication;
  const char* io;
  const char* output_code = "";  // a pattern for the call paths that format its output
};

constexpr std::array known_programs{
    KnownProgram{"gmx*", "GROMACS", "change the number of PME ranks with -npme, and allow -dlb",
                 "use fewer ranks with more -ntomp, and set PME ranks apart with -npme",
                 "raise nstxout, nstlog, nstenergy and -cpt"},
    KnownProgram{"lmp*", "LAMMPS", "use 'balance' or 'fix balance'",
                 "print 'thermo' less often, and check the neighbour lists less often with 'neigh_modify'",
                 "'dump' less often, or to a binary file", "*::Dump*"},
    KnownProgram{"*[Ff]oam*", "OpenFOAM", "decompose with 'method scotch'",
                 "keep tens of thousands of cells in each subdomain",
                 "raise writeInterval, and use 'writeFormat binary' and '-fileHandler collated'"},
    KnownProgram{"pw.x", "Quantum ESPRESSO", "choose a number of pools, -nk, that divides the k-points",
                 "share out the k-points with -nk, which needs less communication", "lower disk_io"}};

}  // namespace

void add_program_hints(const RunData& run, std::vector<Advice>& advice) {
  const std::string name = program_name(run.profile);
  for (const KnownProgram& program : known_programs) {
    if (::fnmatch(program.pattern, name.c_str(), 0) != 0) continue;
    for (Advice& one : advice) {
      const bool formats_output =
          one.kind == "hot-line" && ::fnmatch(program.output_code, one.evidence.c_str(), 0) == 0;
      const char* hint = one.kind == "rebalance"                           ? program.balance
                         : one.kind == "io" || formats_output              ? program.io
                         : is_among(one.kind, "latency bandwidth waiting") ? program.communication
                                                                           : nullptr;
      if (hint != nullptr)
        one.remedy = fmt::format("in {}, {}; in general, {}", program.title, hint, one.remedy);
    }
  }
}

}  // namespace rankfit
