#include "planner/store/traffic_cache.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <fstream>
#include <span>

#include "core/digest.hpp"
#include "core/io/output_file.hpp"
#include "core/parallel.hpp"
#include "core/text.hpp"

namespace rankfit {
namespace {

constexpr std::uintmax_t large_profile_bytes = 16'000'000;
constexpr std::size_t least_cached_pairs = 1 << 20;
constexpr std::size_t most_cached_profiles = 8;
constexpr std::size_t block_numbers = 1 << 16;
constexpr std::size_t longest_number = 10;

/// The file is a series of blocks, each with numbers in seven bits to a byte.
struct BlockHead {
  std::uint32_t bytes;
  std::uint32_t checksum;  // of this block and all before
};

class NumberWriter {
 public:
  explicit NumberWriter(std::ostream& out) : out_(out) {}

  void put(std::initializer_list<std::uint64_t> numbers) {
    for (std::uint64_t number : numbers) {
      for (; number >= 0x80; number >>= 7) block_[used_++] = static_cast<char>(number | 0x80);
      block_[used_++] = static_cast<char>(number);
      if (++count_ % block_numbers == 0) flush();
    }
  }

  void flush() {
    head_ = {used_, checksum_of({block_.data(), used_}, head_.checksum)};
    out_.write(reinterpret_cast<const char*>(&head_), sizeof head_)
        .write(block_.data(), std::exchange(used_, 0));
  }

 private:
  std::ostream& out_;
  std::string block_ = std::string(block_numbers * longest_number, '\0');
  std::uint32_t used_ = 0;
  std::size_t count_ = 0;
  BlockHead head_{};
};

class NumberReader {
 public:
  struct Damaged {};

  explicit NumberReader(const std::filesystem::path& path) : in_(path, std::ios::binary) {}

  std::uint64_t next(std::uint64_t most) {
    if (at_ >= head_.bytes) read_block();
    std::uint64_t number = 0;
    for (unsigned shift = 0, more = 1; more != 0; shift += 7) {
      const auto byte = static_cast<unsigned char>(block_[at_++]);
      number |= std::uint64_t{byte & 0x7fU} << (shift & 63);
      more = byte & 0x80U;
    }
    if (number > most) throw Damaged();
    return number;
  }

 private:
  void read_block() {
    const std::uint32_t before = head_.checksum;
    if (!in_.read(reinterpret_cast<char*>(&head_), sizeof head_) || head_.bytes == 0 ||
        head_.bytes > block_numbers * longest_number)
      throw Damaged();
    block_.resize(head_.bytes);  // the null after it ends any number
    if (!in_.read(block_.data(), head_.bytes) || checksum_of(block_, before) != head_.checksum)
      throw Damaged();
    at_ = 0;
  }

  std::ifstream in_;
  std::string block_;
  std::size_t at_ = 0;
  BlockHead head_{};
};

/// A rank of an ascending list is given by how many it skips.
void encode(const Traffic& traffic, std::ostream& out) {
  NumberWriter numbers(out);
  numbers.put({traffic.ranks, traffic.flows.size(), traffic.all_to_alls.size()});
  auto row = traffic.flows.begin();
  for (Rank from; from.value < traffic.ranks; ++from.value) {
    const auto end =
        std::find_if(row, traffic.flows.end(), [&](const Flow& flow) { return flow.from != from; });
    numbers.put({static_cast<std::uint64_t>(end - row)});
    for (std::uint32_t least = 0; row != end; least = row++->to.value + 1)
      numbers.put({row->to.value - least, row->volume.bytes, row->volume.messages});
  }
  for (const AllToAll& all_to_all : traffic.all_to_alls) {
    numbers.put({all_to_all.per_pair.bytes, all_to_all.per_pair.messages, all_to_all.members.size()});
    std::uint32_t least = 0;
    for (const Rank member : all_to_all.members)
      numbers.put({member.value - std::exchange(least, member.value + 1)});
  }
  numbers.flush();
}

Traffic decode_traffic(const std::filesystem::path& path, std::uint64_t file_bytes) {
  NumberReader numbers(path);
  Traffic traffic{static_cast<std::uint32_t>(numbers.next(max_ranks)), {}, {}};
  traffic.flows.reserve(numbers.next(file_bytes / 3));
  traffic.all_to_alls.resize(numbers.next(file_bytes / 5));
  const auto next_rank = [&](std::uint32_t& least) {
    if (least == traffic.ranks) throw NumberReader::Damaged();
    least += static_cast<std::uint32_t>(numbers.next(traffic.ranks - 1 - least));
    return Rank(least++);
  };
  for (Rank from; from.value < traffic.ranks; ++from.value) {
    std::uint32_t least = 0;
    for (std::uint64_t left = numbers.next(traffic.ranks); left > 0; --left)
      traffic.flows.push_back({from, next_rank(least), {numbers.next(max_volume), numbers.next(max_volume)}});
  }
  for (AllToAll& all_to_all : traffic.all_to_alls) {
    all_to_all.per_pair = {numbers.next(max_volume), numbers.next(max_volume)};
    std::uint32_t least = 0;
    for (std::uint64_t left = numbers.next(traffic.ranks); left > 0; --left)
      all_to_all.members.push_back(next_rank(least));
    if (all_to_all.members.size() < 2) throw NumberReader::Damaged();
  }
  return traffic;
}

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

bool is_large_profile(const std::string& path) try {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored) ||
      std::filesystem::file_size(path, ignored) < large_profile_bytes)
    return false;
  LineReader lines(path);
  return is_profile_header(lines.next().value_or(""));
} catch (const InputError&) {
  return false;
}

TrafficCache::TrafficCache(Store store, const std::string& profile)
    : store_(std::move(store)), profile_(profile), path_(store_.traffic() / key_of_profile(profile)) {}

bool TrafficCache::is_current() const { return path_.filename() == key_of_profile(profile_); }

std::optional<Traffic> TrafficCache::load() const try {
  std::error_code error;
  const std::uintmax_t bytes = std::filesystem::file_size(path_, error);
  if (error) return std::nullopt;
  touch(path_);
  return decode_traffic(path_, bytes);
} catch (const NumberReader::Damaged&) {
  return std::nullopt;
}

void TrafficCache::save(const Traffic& traffic) const try {
  if (traffic.gpu || traffic.flows.size() < least_cached_pairs || !is_current()) return;
  store_.prepare(store_.traffic());
  write_output(
      path_, [&](std::ostream& out) { encode(traffic, out); }, Readers::owner);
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
