#include "core/error.hpp"

#include <fmt/format.h>

#include "core/text.hpp"

namespace rankfit {
namespace {

std::string describe(const Where& where) {
  const std::string source = printable(where.source);
  return where.line == 0 ? source : fmt::format("{}:{}", source, where.line);
}

}  // namespace

InputError::InputError(const Where& where, std::string_view cause, std::string_view remedy)
    : std::runtime_error(fmt::format("{}: {}; {}", describe(where), cause, remedy)) {}

InputError::InputError(const Where& where, const InputError& inner)
    : std::runtime_error(fmt::format("{}: {}", describe(where), inner.what())) {}

}  // namespace rankfit
