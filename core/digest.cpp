#include "core/digest.hpp"

#include <fmt/format.h>
#include <zlib.h>

#include "core/statistics/random.hpp"

namespace rankfit {

std::uint32_t checksum_of(std::string_view bytes, std::uint32_t before) {
  if (bytes.empty()) return before;  // zlib starts afresh at a null pointer
  return static_cast<std::uint32_t>(
      ::crc32_z(before, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
}

void Fingerprint::add(std::initializer_list<std::uint64_t> numbers) {
  for (const std::uint64_t number : numbers) state_ = Random::derive(state_, number);
}

std::string Fingerprint::text() const { return fmt::format("{:016x}", state_); }

}  // namespace rankfit
