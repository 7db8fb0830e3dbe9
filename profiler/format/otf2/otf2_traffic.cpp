#include "profiler/format/otf2/otf2_traffic.hpp"

#include <filesystem>

namespace rankfit {

std::optional<std::string> otf2_anchor(const std::string& path) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  if (path.ends_with(".otf2") && fs::is_regular_file(path, ignored)) return path;
  std::optional<std::string> anchor;
  for (const fs::path& file : fs::directory_iterator(path, ignored)) {
    if (file.extension() != ".otf2" || !fs::is_regular_file(file, ignored)) continue;
    if (anchor) throw InputError({path}, "it has several OTF2 traces", "name the .otf2 file of one");
    anchor = file;
  }
  return anchor;
}

}  // namespace rankfit
