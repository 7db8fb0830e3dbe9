#pragma once

#include <functional>
#include <string>

#include "emitters/line/launch_line.hpp"

namespace rankfit {

/// The command as it would be typed into a shell, with "$NAME" in the place of each private value.
std::string shown_line(const Command& command);
std::string shown_line(const Launch& launch);

/// The same, but it reads each value from a file. `keep` stores a value, and returns the path.
std::string shown_line(const Launch& launch, const std::function<std::string(const std::string&)>& keep);

/// What the user must do before typing such a line; empty if there is nothing.
std::string note_on_variables(const Command& command);

}  // namespace rankfit
