#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>

// Stored files hold these, so what they give for an input must stay the same.
namespace rankfit {

/// CRC-32. `before` is that of the bytes before these.
std::uint32_t checksum_of(std::string_view bytes, std::uint32_t before = 0);

class Fingerprint {
 public:
  void add(std::initializer_list<std::uint64_t> numbers);
  void add_text(std::string_view text) { add({text.size(), checksum_of(text)}); }

  std::uint64_t value() const { return state_; }
  std::string text() const;

 private:
  std::uint64_t state_ = 0;
};

}  // namespace rankfit
