#pragma once

#include <iosfwd>
#include <span>
#include <string>

namespace rankfit {

struct TestCase {
  std::string name;
  double seconds;
  enum class Result { passed, failed, broken } result;
  std::string message;
};

/// The XML that CI systems read.
void write_junit(std::ostream& out, const std::string& suite, std::span<const TestCase> cases);

}  // namespace rankfit
