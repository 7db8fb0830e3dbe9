#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "profiler/format/profile.hpp"

// NCCL Inspector leaves a file HOST-pidN.log for each process, with a JSON object for each operation.
namespace rankfit {

/// The folder of the path, if it is named like such a file.
std::optional<std::string> inspector_set_of(const std::string& path);

/// The files of the folder that the path names, or that it is one of. None if it names neither.
std::vector<std::string> inspector_files(const std::string& path);

/// By its first lines, which are left unread.
bool is_inspector_dump(LineReader& lines);

Profile read_inspector_dumps(std::span<const std::string> files);

/// The same from the text of all the files.
Profile read_inspector_dumps(LineReader& lines);

}  // namespace rankfit
