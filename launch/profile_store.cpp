#include "launch/profile_store.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "core/environment.hpp"
#include "core/text.hpp"
#include "emitters/formats.hpp"
#include "launch/child.hpp"
#include "profiler/format/profile.hpp"
#include "profiler/format/record.hpp"

namespace rankfit {
namespace {

/// A job that was ended after this long, as by its time limit, has shown its pattern.
constexpr double shortest_telling_seconds = 60;

/// The words of a command, and of any shell line among them.
std::vector<std::string_view> tokens_of(const Command& command) {
  std::vector<std::string_view> tokens;
  for (const std::string& word : command)
    std::ranges::copy(words(word, " \t\n;&|<>()'\""), std::back_inserter(tokens));
  return tokens;
}

bool runs_another(std::string_view name) {
  return name.starts_with("python") || is_among(name, "mpi4py env sh bash julia perl Rscript");
}

/// The file name of the program itself, or of the script that it interprets.
std::string_view program_name(const Command& command) {
  for (const std::string_view token : tokens_of(command)) {
    if (!token.starts_with('-') && token.find('=') == std::string_view::npos &&
        !runs_another(file_name_of(token)))
      return file_name_of(token);
  }
  return "";
}

bool mentions(const Command& command, std::string_view name) {
  return std::ranges::count(tokens_of(command), name, file_name_of) > 0;
}

/// `typed` started `running`, perhaps through wrappers. Only if it does not name that is a script known by
/// itself.
bool starts_the_same(const Command& today, const Command& typed, const Command& running) {
  const std::string_view name = program_name(running);
  if (typed.empty() || mentions(typed, name)) return mentions(today, name);
  return program_name(typed) == program_name(today);
}

struct Stored {
  bool has_same_arguments;
  std::filesystem::file_time_type written;
  std::string path;
  auto operator<=>(const Stored&) const = default;
};

/// Reads as little as it can: a folder may hold many large profiles, and other files.
std::optional<Stored> fitting(const std::filesystem::path& path, const Job& job) try {
  LineReader lines(path);
  const Record header = read_header(lines);
  if (header.number("ranks") != job.ranks || header.number("recorded_ranks") != job.ranks)
    return std::nullopt;
  const bool is_complete = header.flag("complete");
  Job recorded{job.ranks, header.texts("launch"), {}, {}};
  while (const auto line = recorded.mpi_library.empty() ? lines.next() : std::nullopt) {
    if (!line->starts_with(R"({"kind":"job")")) continue;
    const Record record(*line, lines);
    recorded.mpi_library = record.text("mpi_library");
    recorded.program = record.texts("program");
  }
  // The launch line names a script, where rank 0 knows only what that has started.
  const Format* format = own_format(recorded);
  const Command typed =
      format == nullptr ? Command() : format->launcher->own_line(recorded).value().sections.front().program;
  if (!starts_the_same(job.program, typed, recorded.program)) return std::nullopt;
  if (!is_complete) {
    LineReader again(path);
    if (std::ranges::min(read_profile(again).loads, {}, &RankLoad::wall_seconds).wall_seconds <
        shortest_telling_seconds)
      return std::nullopt;
  }
  return Stored{typed == job.program || recorded.program == job.program,
                std::filesystem::last_write_time(path), path};
} catch (const InputError&) {
  return std::nullopt;
}

/// Anything but nothing, or the profile of a job that broke off.
bool is_worth_keeping(const std::string& path) try {
  LineReader lines(path);
  return read_header(lines).flag("complete");
} catch (const InputError&) {
  std::error_code ignored;
  return std::filesystem::exists(path, ignored);
}

}  // namespace

bool ProfileStore::is_named_by(const std::string& path) {
  std::error_code ignored;
  return path.ends_with('/') || std::filesystem::is_directory(path, ignored);
}

std::optional<std::string> ProfileStore::find(const Job& job) const {
  std::optional<Stored> best;
  std::error_code ignored;
  for (const std::filesystem::directory_entry& entry :
       std::filesystem::directory_iterator(folder_, ignored)) {
    if (entry.is_regular_file(ignored)) best = std::max(best, fitting(entry.path(), job));
  }
  return best ? std::optional(best->path) : std::nullopt;
}

std::string ProfileStore::path_for(const Job& job) const {
  constexpr std::size_t longest_name = 100;
  // Behind wrappers, the program is the last word that can be run.
  std::string name(program_name(job.program));
  for (const std::string_view token : tokens_of(job.program)) {
    if (token.find('/') != std::string_view::npos && find_program(std::string(token)) &&
        !runs_another(file_name_of(token)))
      name = file_name_of(token);
  }
  name.resize(std::min(name.size(), longest_name));
  std::ranges::replace_if(
      name,
      [](const char& letter) {
        return shell_word({&letter, 1}).size() > 1;
      },
      '_');
  const std::string stem = std::filesystem::path(folder_) / fmt::format("{}-{}", name, job.ranks);
  std::string path = stem + ".profile";
  for (int other = 2; is_worth_keeping(path); ++other) path = fmt::format("{}.{}.profile", stem, other);
  return path;
}

}  // namespace rankfit
