#pragma once

#include <filesystem>
#include <string>

#include "core/traffic.hpp"
#include "topology/machine_description.hpp"

namespace rankfit {

void require(bool holds);
void check(const Traffic& traffic);

/// Its folder has nothing else that the text could name, such as a pipe among the descriptors.
std::string as_file(const std::string& text);

/// The same path each time, with nothing in it.
std::filesystem::path empty_folder();
void write_file(const std::filesystem::path& path, const std::string& text);

std::string replaced(std::string text, std::string_view from, std::string_view to);

/// A million hosts take seconds.
bool has_long_range(const std::string& text);

MachineDescription on_hosts(const std::string& hosts);
/// The hosts a and b, with four cores each.
const Machine& two_hosts();

}  // namespace rankfit
