#pragma once

#include <fmt/format.h>

#include <string>

namespace rankfit {

/// Something that the user can set, for a message that says what to change.
enum class Parameter {
  bind,
  collect,
  cores_per_rank,
  distance_matrix,
  effort,
  first_rank,
  force,
  format,
  full,
  gpu,
  gpu_topology,
  grid,
  hang_timeout,
  hierarchy,
  hostfile,
  hosts,
  input_format,
  logs,
  machine,
  min_nodes,
  minutes,
  mpi,
  network,
  node,
  objective,
  output,
  partition,
  phase,
  pin,
  ranks,
  result,
  scaling,
  skip,
  time_limit,
  timer,
  trace_events,
  traffic,
  update,
  via
};

/// How the user sets it. Only the command line knows that, so cli/options/parameter_names.cpp defines this.
std::string name_of(Parameter parameter);

}  // namespace rankfit

template <>
struct fmt::formatter<rankfit::Parameter> : formatter<std::string_view> {
  auto format(rankfit::Parameter parameter, format_context& context) const {
    return formatter<std::string_view>::format(name_of(parameter), context);
  }
};
