#pragma once

#include <string>
#include <string_view>

// A shell or an interpreter reads its variables unseen, so its script is read instead.
namespace rankfit::renumber {

/// A script, with those that it includes or names, but without comments and messages. Empty for any other
/// file.
std::string code_of_script(const std::string& path);

/// Whether this code names a tool or a variable that gives a process its CPUs or devices.
bool chooses_resources(std::string_view code);

}  // namespace rankfit::renumber
