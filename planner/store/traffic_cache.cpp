#include "planner/store/traffic_cache.hpp"

#include <sys/stat.h>

#include <algorithm>

#include "core/digest.hpp"
#include "core/io/output_file.hpp"
#include "core/parallel.hpp"
#include "core/text.hpp"
#include "planner/store/traffic_encoding.hpp"

namespace rankfit {
namespace {

constexpr std::uintmax_t large_input_bytes = 16'000'000;
constexpr std::size_t least_cached_pairs = 1 << 20;
constexpr std::size_t most_cached_profiles = 8;

/// Another release may expand the collectives in another way.
std::string key_of_profile(const std::string& path) {
  struct stat file {};
  ::stat(path.c_str(), &file);
  Fingerprint print;
  print.add_text(RANKFIT_VERSION + std::filesystem::path(path).filename().string());
  print.add({file.st_ino, static_cast<std::uint64_t>(file.st_size),
             static_cast<std::uint64_t>(file.st_ctim.tv_sec),
             static_cast<std::uint64_t>(file.st_ctim.tv_nsec)});
  return print.text();
}

}  // namespace

bool is_large_input(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::is_regular_file(path, ignored) &&
         std::filesystem::file_size(path, ignored) >= large_input_bytes;
}

bool is_large_profile(const std::string& path) try {
  if (!is_large_input(path)) return false;
  LineReader lines(path);
  return is_profile_header(lines.next().value_or(""));
} catch (const InputError&) {
  return false;
}

TrafficCache::TrafficCache(Store store, const std::string& profile)
    : store_(std::move(store)), profile_(profile), path_(store_.traffic() / key_of_profile(profile)) {}

bool TrafficCache::is_current() const { return path_.filename() == key_of_profile(profile_); }

std::optional<Traffic> TrafficCache::load() const {
  if (has_copy()) touch(path_);
  return decode_traffic(path_);
}

void TrafficCache::save(const Traffic& traffic) const try {
  if (traffic.gpu || traffic.flows.size() < least_cached_pairs || !is_current()) return;
  store_.prepare(store_.traffic());
  write_output(
      path_, [&](std::ostream& out) { encode_traffic(traffic, out); }, Readers::owner);
  forget_oldest(store_.traffic(), most_cached_profiles, most_store_bytes() / 4);
} catch (const InputError&) {
  return;
}

Profile read_profile_by(const Store& store, const std::string& path, Selection selection) {
  const TrafficCache cache(store, path);
  LineReader lines(path);
  if (!is_large_profile(path) || selection.extent != Extent::whole || !selection.phases.is_default() ||
      selection.kind.name != traffic_kinds().front().name)
    return read_profile(lines, selection);
  Profile profile;
  if (cache.has_copy()) {
    std::optional<Traffic> traffic;
    selection.extent = Extent::all_but_mpi;
    with_threads(std::min(2, available_threads()), [&] {
      parallel_for(2, [&](std::size_t part) {
        if (part == 0) traffic = cache.load();
        if (part == 1) profile = read_profile(lines, selection);
      });
    });
    if (traffic && traffic->ranks == profile.traffic.ranks && cache.is_current()) {
      profile.traffic = std::move(*traffic);
      return profile;
    }
    selection.extent = Extent::whole;
    lines = LineReader(path);
  }
  profile = read_profile(lines, selection);
  cache.save(profile.traffic);
  return profile;
}

}  // namespace rankfit
