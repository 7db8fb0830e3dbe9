#include "planner/store/traffic_encoding.hpp"

#include <algorithm>
#include <fstream>
#include <string>
#include <utility>

#include "core/digest.hpp"

namespace rankfit {
namespace {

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

}  // namespace

/// A rank of an ascending list is given by how many it skips.
void encode_traffic(const Traffic& traffic, std::ostream& out) {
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

std::optional<Traffic> decode_traffic(const std::filesystem::path& path) try {
  std::error_code error;
  const std::uintmax_t file_bytes = std::filesystem::file_size(path, error);
  if (error) return std::nullopt;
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
} catch (const NumberReader::Damaged&) {
  return std::nullopt;
}

}  // namespace rankfit
