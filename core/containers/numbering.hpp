#pragma once

#include <cstdint>
#include <map>
#include <vector>

namespace rankfit {

/// Gives equal values one number, counting from 0.
template <class Value>
class Numbering {
 public:
  Numbering() = default;
  Numbering(Numbering&&) noexcept = default;  // a copy would point into the original
  Numbering& operator=(Numbering&&) noexcept = default;

  std::uint32_t of(const Value& value) {
    const auto [entry, is_new] = numbers_.try_emplace(value, size());
    if (is_new) values_.push_back(&entry->first);
    return entry->second;
  }

  const Value& operator[](std::uint64_t number) const { return *values_[number]; }
  std::uint32_t size() const { return static_cast<std::uint32_t>(values_.size()); }

 private:
  std::map<Value, std::uint32_t> numbers_;
  std::vector<const Value*> values_;
};

}  // namespace rankfit
