#include "planner/identity/files_read.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <optional>

namespace rankfit {
namespace {

/// Each later job looks at all of these before it starts.
constexpr std::size_t most_inputs = 256;
constexpr std::uint64_t most_input_bytes = 32 << 20;
constexpr std::size_t most_input_lines = 32'768;
constexpr std::size_t lines_of_a_short_text = 200;  // which is always compared by its lines

using FileId = std::pair<dev_t, ino_t>;

struct FileNow {
  FileId id;
  std::uint64_t size;
  std::int64_t modified_ns;
};

std::optional<FileNow> file_at(const std::string& path) {
  struct stat file {};
  if (::stat(path.c_str(), &file) != 0) return std::nullopt;
  return FileNow{{file.st_dev, file.st_ino},
                 static_cast<std::uint64_t>(file.st_size),
                 file.st_mtim.tv_sec * 1'000'000'000 + file.st_mtim.tv_nsec};
}

/// What the ranks did with one file.
struct FileUse {
  std::string path;
  FileNow now;
  bool was_written = false;
  bool was_read_as_found = false;  // and not only after the job had made it
  bool is_unchanged = false;
  std::uint64_t size_read = 0;

  bool is_output() const { return was_written && !was_read_as_found; }
};

/// Python opens a module's compiled copy, which follows an edit only in the next run.
std::optional<std::string> python_source_of(const std::filesystem::path& path) {
  if (path.extension() != ".pyc" || path.parent_path().filename() != "__pycache__") return std::nullopt;
  return path.parent_path().replace_filename(path.stem()).replace_extension(".py");
}

/// In the order of the first opening. Files that are gone were the job's temporary ones.
std::vector<FileUse> uses_of(std::span<const OpenedFile> opened, std::int64_t start_ns) {
  std::vector<FileUse> uses;
  std::map<std::string, std::optional<FileNow>> files;
  std::map<FileId, std::size_t> positions;
  for (const OpenedFile& file : opened) {
    const std::optional<std::string> source = python_source_of(file.path);
    const auto [entry, is_new] = files.try_emplace(source.value_or(file.path));
    if (is_new && files.size() <= 8 * most_inputs) entry->second = file_at(entry->first);
    if (!entry->second || (source && file.is_output)) continue;
    const FileNow& now = *entry->second;
    if (positions.try_emplace(now.id, uses.size()).second) uses.push_back({entry->first, now});
    FileUse& use = uses[positions[now.id]];
    use.was_written = use.was_written || file.is_output;
    if (file.is_output) continue;
    use.was_read_as_found = use.was_read_as_found || file.modified_ns < start_ns;
    use.is_unchanged =
        use.is_unchanged || (source ? now.modified_ns <= file.modified_ns
                                    : now.size == file.size && now.modified_ns == file.modified_ns);
    use.size_read = file.size;
  }
  return uses;
}

bool is_on_line(const InputPlace& place) {
  return place.anchor == InputPlace::Anchor::word && place.path.empty();
}

}  // namespace

Identity identity_after_run(const Identity& before, const InputFinder& finder,
                            std::span<const OpenedFile> opened, std::int64_t start_ns) {
  std::vector<FileUse> uses = uses_of(opened, start_ns);
  Identity after = before;
  after.inputs.clear();
  for (const auto& [place, state] : before.inputs) {
    if (place.anchor == InputPlace::Anchor::standard_input) after.inputs[place] = state;
    if (!is_on_line(place) || state.kind == FileState::Kind::absent) continue;
    const std::optional<FileNow> now = file_at(finder.path_of(place));
    const auto is_this = [&](const FileUse& use) { return now && use.now.id == now->id; };
    const auto use = std::ranges::find_if(uses, is_this);
    if (use == uses.end() || !use->is_output()) after.inputs[place] = state;
    if (use != uses.end() && !use->is_output()) uses.erase(use);
  }
  std::vector<std::string> paths;
  for (const FileUse& use : uses) {
    if (!use.is_output()) paths.push_back(use.path);
  }
  std::uint64_t bytes = 0;
  std::size_t lines = 0;
  for (const FileUse& use : uses) {
    if (use.is_output()) continue;
    if (after.inputs.size() >= most_inputs || bytes > most_input_bytes) break;
    const InputPlace place = finder.place_of(use.path, paths);
    const auto earlier = before.inputs.find(place);
    // The job, or its user, may have changed the file since the ranks read it.
    FileState state = use.is_unchanged ? state_of_file(use.path)
                      : earlier != before.inputs.end()
                          ? earlier->second
                          : FileState{.kind = FileState::Kind::unknown, .size = use.size_read};
    bytes += state.kind == FileState::Kind::unknown ? 0 : state.cost();
    if (lines + state.lines.size() > most_input_lines && state.lines.size() > lines_of_a_short_text)
      state.lines.clear();
    lines += state.lines.size();
    after.inputs.try_emplace(place, std::move(state));
  }
  return after;
}

}  // namespace rankfit
