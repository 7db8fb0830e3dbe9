#include "planner/store/store.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstring>
#include <map>
#include <random>

#include "core/error.hpp"
#include "core/process/environment.hpp"
#include "core/text.hpp"

namespace rankfit {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view records_name = "records";

bool belongs_to_another(const fs::path& path) {
  struct stat folder {};
  return ::stat(path.c_str(), &folder) == 0 && folder.st_uid != ::geteuid();
}

}  // namespace

Store Store::of_user() {
  if (const std::string_view own = environment("RANKFIT_STORE"); !own.empty()) return Store(own);
  if (const fs::path state = environment("XDG_STATE_HOME"); state.is_absolute())
    return Store(state / "rankfit");
  if (const fs::path home = environment("HOME"); !home.empty()) return Store(home / ".local/state/rankfit");
  throw InputError({"HOME"}, "the variable is not set, so there is no store",
                   "set RANKFIT_STORE to a folder");
}

bool Store::is_named_by(const std::string& path) {
  std::error_code ignored;
  return path.ends_with('/') || fs::is_directory(path, ignored);
}

/// The members of a project may share a folder.
Store::Store(const fs::path& folder)
    : folder_(folder.has_filename() ? folder : folder.parent_path()), records_(folder_ / records_name) {
  if (belongs_to_another(records_)) records_ += fmt::format("-{}", ::geteuid());
}

std::vector<Store> Store::all_in(const fs::path& folder) {
  std::vector<Store> stores;
  for (const std::string& name : names_in(folder)) {
    std::error_code ignored;
    if (name.substr(0, name.find('-')) != records_name || !fs::is_directory(folder / name, ignored)) continue;
    Store& store = stores.emplace_back(folder);
    store.records_.replace_filename(name);
  }
  return stores;
}

bool Store::is_own() const { return !belongs_to_another(records_); }

void Store::prepare(const fs::path& part) const {
  std::error_code ignored;
  if (!is_own()) throw InputError({records_}, "it belongs to another user", "name a folder of your own");
  if (fs::is_directory(part, ignored)) return;
  fs::create_directories(folder_.parent_path(), ignored);
  for (const fs::path& path : {folder_, records_, part}) {
    if (::mkdir(path.c_str(), S_IRWXU) != 0 && errno != EEXIST) {
      throw InputError({path}, fmt::format("cannot make this folder ({})", std::strerror(errno)),
                       "name a store that all nodes can write to, or set RANKFIT_STORE to one");
    }
  }
}

std::string new_run_id() {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  return fmt::format("{:014x}{:08x}", now / std::chrono::microseconds(1), std::random_device()());
}

std::vector<std::string> names_in(const fs::path& folder) {
  std::vector<std::string> names;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error); !error && entry != fs::directory_iterator();
       entry.increment(error)) {
    if (std::string name = entry->path().filename(); !name.starts_with('.')) names.push_back(std::move(name));
  }
  std::ranges::sort(names);
  return names;
}

void touch(const fs::path& path) { ::utimensat(AT_FDCWD, path.c_str(), nullptr, 0); }

void forget_oldest(const fs::path& folder, std::size_t most_files, std::uint64_t most_bytes) {
  std::multimap<double, fs::path> by_age;
  for (const std::string& name : names_in(folder))
    by_age.emplace(seconds_unused(folder / name), folder / name);
  std::size_t count = 0;
  std::uint64_t bytes = 0;
  for (const auto& [age, path] : by_age) {
    std::error_code error;
    const std::uint64_t size = fs::file_size(path, error);
    if (count++ >= most_files || bytes > most_bytes) ::unlink(path.c_str());
    bytes += error ? 0 : size;
  }
}

std::uint64_t most_store_bytes() {
  constexpr std::uint64_t usual_megabytes = 1000;
  const std::uint64_t megabytes = parse_digits(environment("RANKFIT_STORE_MB")).value_or(usual_megabytes);
  return std::min<std::uint64_t>(UINT32_MAX, megabytes) * 1'000'000;
}

double seconds_unused(const fs::path& path) {
  std::error_code error;
  const fs::file_time_type used = fs::last_write_time(path, error);
  return error
             ? -1
             : std::max(0.0, std::chrono::duration<double>(fs::file_time_type::clock::now() - used).count());
}

}  // namespace rankfit
