#include "core/error.hpp"

#include <fmt/format.h>

#include "core/text.hpp"

namespace rankfit {
namespace {

std::string prefix_for(const Where& where) {
  if (where.source.empty()) return "";
  return printable(where.source) + (where.line == 0 ? ": " : fmt::format(":{}: ", where.line));
}

}  // namespace

InputError::InputError(const Where& where, std::string_view cause, std::string_view remedy)
    : std::runtime_error(fmt::format("{}{}; {}", prefix_for(where), cause, remedy)) {}

InputError::InputError(const Where& where, const InputError& inner)
    : std::runtime_error(prefix_for(where) + inner.what()) {}

}  // namespace rankfit
