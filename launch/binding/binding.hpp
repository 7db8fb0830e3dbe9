#pragma once

#include <optional>
#include <string>

#include "emitters/line/launch_line.hpp"

namespace rankfit {

/// Binds this process as the table says for its rank, sets its variables, and becomes the program. If it
/// cannot bind, it says so and still starts the program. With a folder, it leaves its report there.
[[noreturn]] void bind_and_exec(const std::string& table, const std::optional<std::string>& report_folder,
                                Command program);

}  // namespace rankfit
