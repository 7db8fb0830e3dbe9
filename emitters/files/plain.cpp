#include <ostream>

#include "core/text.hpp"
#include "emitters/files/placement_builder.hpp"
#include "emitters/known_formats.hpp"

namespace rankfit {
namespace {

bool looks_like_plain(std::string_view line) {
  return parse_digits(line.substr(line.starts_with('-') ? 1 : 0)).has_value();
}

Placement read_plain(LineReader& lines, const Machine& machine, std::uint32_t ranks) {
  PlacementBuilder builder(machine, ranks);
  while (const auto line = lines.next_uncommented()) {
    const Slot slot(parse_number(*line, 0, machine.slots() - 1, "slot", lines.where()));
    builder.assign(builder.next_rank(lines.where()), slot, lines.where());
  }
  return std::move(builder).finish(lines.where());
}

void write_plain(std::ostream& out, const Machine& /*machine*/, const Placement& placement) {
  for (const Slot slot : placement) out << slot.value << '\n';
}

}  // namespace

constexpr Format plain_format{"plain", nullptr, looks_like_plain, read_plain, write_plain};

}  // namespace rankfit
