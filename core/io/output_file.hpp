#pragma once

#include <functional>
#include <iosfwd>
#include <optional>
#include <string>
#include <vector>

namespace rankfit {

/// An empty path, or "-", stands for standard output.
bool is_standard_output(const std::string& path);

/// Throws now if `write_output` would be unable to create the file. Leaves nothing behind.
void require_writable(const std::string& path);

/// The same, and also if the output would replace one of the inputs.
void check_output(const std::string& output, const std::vector<std::optional<std::string>>& inputs);

/// Who may read a new file.
enum class Readers { by_umask, owner };

/// Writes the file whole or not at all: an earlier file stays until the new one is complete.
void write_output(const std::string& path, const std::function<void(std::ostream&)>& write,
                  Readers readers = Readers::by_umask);

}  // namespace rankfit
