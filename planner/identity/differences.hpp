#pragma once

#include <string>
#include <vector>

#include "planner/identity/identity.hpp"

namespace rankfit {

/// One respect in which a job can differ from a recorded one.
struct Aspect {
  /// Those before `argument` always count.
  enum class Kind {
    program,
    ranks,
    libraries,
    word_count,
    argument,
    variable,
    lines,
    absence,
    contents,
    size,
    time
  };

  Kind kind;
  InputPlace place{};       // of the file or the argument; a variable's name is its path
  std::uint32_t first = 0;  // of the recorded file's lines, from 0
  std::uint32_t count = 0;  // 0 where lines were inserted

  auto operator<=>(const Aspect&) const = default;
  bool always_counts() const { return kind < Kind::argument; }
};

struct Difference {
  Aspect aspect;
  std::uint64_t value;  // a fingerprint of what the other job has there
};

/// The gravest comes first. Only the inputs of `recorded` are looked at.
std::vector<Difference> differences(const Identity& recorded, const Identity& other);

/// Such as "line 5 of 'in.bar' has changed".
std::string describe(const Aspect& aspect, const Identity& recorded, const Identity& other);

}  // namespace rankfit
