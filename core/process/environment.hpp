#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace rankfit {

/// Empty if the variable is not set.
std::string_view environment(const std::string& name);

std::string this_host_name();

/// The number itself if the user has no name here.
std::string user_name(unsigned user);

/// The file that the shell would run for this word.
std::optional<std::string> find_program(const std::string& word);

/// Keeps our own files from taking the number of a standard stream that is closed. The programs that we start
/// still find it closed.
void reserve_standard_streams();

/// The path of the running program, and the prefix that it is installed under.
std::filesystem::path own_path();
std::filesystem::path install_prefix();

}  // namespace rankfit
