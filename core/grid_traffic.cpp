#include "core/grid_traffic.hpp"

#include "core/parameter.hpp"

namespace rankfit {

Traffic grid_traffic(std::span<const GridAxis> axes) {
  std::uint32_t ranks = 1;
  for (const GridAxis& axis : axes) ranks *= axis.size;
  TrafficBuilder builder(ranks, name_of(Parameter::grid));
  for (std::uint32_t rank = 0; rank < ranks; ++rank) {
    std::uint32_t stride = 1;
    for (const GridAxis& axis : axes) {
      const std::uint32_t at = rank / stride % axis.size;
      const auto send_to = [&](std::uint32_t there) {
        builder.add(Rank(rank), Rank(rank - at * stride + there * stride), axis.bytes, 0);
      };
      if (axis.size > 1 && axis.bytes > 0) {
        if (at > 0 || axis.is_periodic) send_to((at + axis.size - 1) % axis.size);
        if (at + 1 < axis.size || axis.is_periodic) send_to((at + 1) % axis.size);
      }
      stride *= axis.size;
    }
  }
  return std::move(builder).finish();
}

}  // namespace rankfit
