#pragma once

#include <string>

#include "emitters/line/launch_line.hpp"

namespace rankfit {

/// Binds this process as the table says for its rank, sets its variables, and becomes the program. If it
/// cannot bind, it says so and still starts the program.
[[noreturn]] void bind_and_exec(const std::string& table, Command program);

}  // namespace rankfit
