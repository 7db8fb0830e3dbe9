#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/matrix/entries.hpp"
#include "profiler/format/profile.hpp"

namespace rankfit {

// Whatever a command takes as its input: a profile, or another program's record of the traffic.

/// Reads a profile, or a matrix as a profile that has nothing but traffic.
Profile read_input(const std::string& path, const MatrixOptions& options = {},
                   const Selection& selection = {});

/// Hands a profile to `read`; anything else becomes one that has only traffic, and a trace's times.
std::optional<Profile> read_unless_profile(const std::string& path, const MatrixOptions& options,
                                           const std::function<void(LineReader&)>& read);

/// "-" is the standard input.
LineReader open_input(const std::string& path);

/// Whether the path stands for Open MPI's monitoring files, NCCL Inspector's dumps or an OTF2 trace, which
/// may be a folder.
bool names_foreign_set(const std::string& path);

/// What a partial profile lacks.
std::vector<std::string> gaps_in(const Profile& profile);

/// Whether the command at hand lets the user choose the phases.
enum class Phases { can_be_chosen, are_fixed };

/// What the user should know before trusting the profile's traffic.
std::vector<std::string> caveats(const Profile& profile, Phases phases = Phases::can_be_chosen);

}  // namespace rankfit
