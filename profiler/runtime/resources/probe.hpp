#pragma once

#include <optional>
#include <string>

namespace rankfit::runtime {

/// Runs rankfit-probe, and returns what it prints. hwloc and PAPI are used there because inside a rank they
/// would take megabytes, and clash with the program's own use of them. The program gets no SIGCHLD, and
/// cannot wait for this child.
std::optional<std::string> run_probe(std::string question, std::string argument = "");

}  // namespace rankfit::runtime
