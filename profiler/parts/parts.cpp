#include "profiler/parts/parts.hpp"

#include <dirent.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdio>
#include <memory>
#include <system_error>

// This code is also linked into the runtime, where iostreams would add a megabyte to every rank.
#define JSON_NO_IO
#include <nlohmann/json.hpp>

#include "profiler/format/schema.hpp"

namespace rankfit::parts {
namespace {

using Json = nlohmann::ordered_json;

std::string line_of(const Json& record) {
  return record.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
}

std::vector<std::string> list_folder(const std::string& folder) {
  std::vector<std::string> names;
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(::opendir(folder.c_str()), ::closedir);
  while (const dirent* entry = listing ? ::readdir(listing.get()) : nullptr)
    names.emplace_back(entry->d_name);
  return names;
}

/// Passes the file on in pieces, for as long as `take` returns true.
void read_pieces(const std::string& path, const std::function<bool(std::string_view)>& take) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "re"), std::fclose);
  std::array<char, 8192> buffer{};
  while (file && std::ferror(file.get()) == 0) {
    if (std::feof(file.get()) != 0) return;
    if (!take({buffer.data(), std::fread(buffer.data(), 1, buffer.size(), file.get())})) return;
  }
  throw std::system_error(errno, std::generic_category(), path);
}

/// A part starts with its rank record.
Json first_record(const std::string& path) {
  std::string text;
  read_pieces(path,
              [&](std::string_view piece) { return text.append(piece).find('\n') == std::string::npos; });
  return Json::parse(text.substr(0, text.find('\n')), nullptr, false);
}

/// A value of another type counts as absent here; the profile's reader refuses it with its line.
bool flag_in(const Json& record, const char* key) { return record.contains(key) && record[key] == true; }

double number_in(const Json& record, const char* key) {
  return record.contains(key) && record[key].is_number() ? record[key].get<double>() : 0;
}

/// The suffix is empty for any other file.
PartName parse_name(const std::string& name) {
  PartName part{name, name.substr(0, name.find('.')), 0, 0, ""};
  int end = 0;
  std::sscanf(name.c_str() + part.world.size(), ".%9u.%9u.%n", &part.ranks, &part.number, &end);
  const std::string suffix = end > 0 ? name.substr(part.world.size() + end) : "";
  if (suffix.starts_with(node_suffix) || (suffix.starts_with(rank_suffix) && part.number < part.ranks))
    part.suffix = suffix;
  return part;
}

}  // namespace

std::string file_name(std::string_view world, std::uint32_t ranks, std::uint32_t number,
                      std::string_view suffix) {
  return (std::string(world) + "." + std::to_string(ranks) + "." + std::to_string(number) + ".")
      .append(suffix);
}

std::vector<PartName> list_parts(const std::string& folder) {
  std::vector<PartName> found;
  for (const std::string& name : list_folder(folder)) {
    if (PartName part = parse_name(name); !part.suffix.empty()) found.push_back(std::move(part));
  }
  return found;
}

std::vector<World> find_worlds(const std::string& folder) {
  std::map<std::pair<std::string, std::uint32_t>, World> found;
  for (const PartName& part : list_parts(folder)) {
    if (part.suffix != rank_suffix && part.suffix != node_suffix) continue;
    const std::string path = std::string(folder).append("/").append(part.file);
    const Json record = first_record(path);
    if (!record.is_object()) continue;  // its node died before the data reached the disk
    World& world = found[{part.world, part.ranks}];
    world.name = part.world;
    world.ranks = part.ranks;
    if (part.suffix == node_suffix) {
      world.node_paths.push_back(path);
      continue;
    }
    world.paths[part.number] = path;
    world.finished += flag_in(record, "complete") ? 1 : 0;
    world.killed += flag_in(record, "snapshot") ? 1 : 0;
    // A process that only waits for its children lasts longer than they do.
    const double wall_ns = number_in(record, "wall_ns");
    const double cpu_ns = number_in(record, "user_ns") + number_in(record, "system_ns");
    world.rank_seconds += (world.is_non_mpi() ? cpu_ns + wall_ns / 10 : wall_ns) * 1e-9;
  }
  std::vector<World> worlds;
  worlds.reserve(found.size());
  for (auto& entry : found) {
    if (!entry.second.paths.empty()) worlds.push_back(std::move(entry.second));
  }
  std::ranges::stable_sort(worlds, std::greater(), [](const World& world) {
    return std::pair(!world.is_non_mpi(), world.rank_seconds);
  });
  return worlds;
}

void write_profile(const World& world, const Context& context,
                   const std::function<void(std::string_view)>& write) {
  Json header{{"format", schema::format_name},
              {"version", schema::format_version},
              {"rankfit", RANKFIT_VERSION},
              {"ranks", world.ranks},
              {"recorded_ranks", world.paths.size()},
              {"complete", world.is_complete()},
              {"launch", context.launch}};
  if (context.was_mapped) header["mapped"] = true;
  write(line_of(header));
  for (const std::string& what : context.unrecorded)
    write(line_of({{"kind", name_of(schema::Kind::unrecorded)}, {"what", what}}));
  const auto copy = [&](std::string_view piece) { return write(piece), true; };
  for (const std::string& path : world.node_paths) read_pieces(path, copy);
  for (const auto& part : world.paths) read_pieces(part.second, copy);
  write(context.records);
  write(line_of({{"kind", name_of(schema::Kind::end)}}));
}

std::string destination(const std::string& output, const World& world) {
  struct stat earlier {};
  const bool is_taken =
      ::stat(output.c_str(), &earlier) == 0 && S_ISREG(earlier.st_mode) && earlier.st_size > 0;
  return is_taken && !world.is_complete() ? output + ".partial" : output;
}

std::optional<double> parse_seconds(std::string_view text) {
  constexpr double longest = 1e7;
  double seconds = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), seconds);
  return error == std::errc() && end == text.end() && seconds >= 0 && seconds <= longest
             ? std::optional(seconds)
             : std::nullopt;
}

void remove_files(const std::string& folder, std::string_view world) {
  for (const PartName& part : list_parts(folder)) {
    if (world.empty() || part.world == world)
      ::unlink(std::string(folder).append("/").append(part.file).c_str());
  }
}

void remove_parts(const std::string& folder, std::string_view world) {
  remove_files(folder, world);
  ::unlink(request_path(folder).c_str());
  ::rmdir(folder.c_str());
}

std::string json_string(std::string_view text) {
  return Json(text).dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace rankfit::parts
