#include "core/parameter.hpp"

namespace rankfit {

std::string name_of(Parameter parameter) {
  // clang-format off
  switch (parameter) {
    case Parameter::bind: return "--bind";
    case Parameter::collect: return "--collect";
    case Parameter::cores_per_rank: return "--cores-per-rank";
    case Parameter::distance_matrix: return "--distance-matrix";
    case Parameter::effort: return "--effort";
    case Parameter::first_rank: return "--first-rank";
    case Parameter::force: return "--force";
    case Parameter::format: return "--format";
    case Parameter::full: return "--full";
    case Parameter::gpu: return "--gpu";
    case Parameter::gpu_topology: return "--gpu-topology";
    case Parameter::grid: return "--grid";
    case Parameter::hang_timeout: return "--hang-timeout";
    case Parameter::hierarchy: return "--hierarchy";
    case Parameter::hostfile: return "--hostfile";
    case Parameter::hosts: return "--hosts";
    case Parameter::input_format: return "--input-format";
    case Parameter::logs: return "--logs";
    case Parameter::machine: return "--machine";
    case Parameter::min_nodes: return "--min-nodes";
    case Parameter::minutes: return "--minutes";
    case Parameter::mpi: return "--mpi";
    case Parameter::network: return "--network";
    case Parameter::node: return "--node";
    case Parameter::objective: return "--objective";
    case Parameter::output: return "-o";
    case Parameter::partition: return "--partition";
    case Parameter::phase: return "--phase";
    case Parameter::pin: return "--pin";
    case Parameter::ranks: return "--ranks";
    case Parameter::result: return "--result";
    case Parameter::scaling: return "--scaling";
    case Parameter::skip: return "--skip";
    case Parameter::time_limit: return "--time-limit";
    case Parameter::timer: return "--timer";
    case Parameter::trace_events: return "--trace-events";
    case Parameter::traffic: return "--traffic";
    case Parameter::update: return "--update";
    case Parameter::via: return "--via";
  }
  // clang-format on
  return "";
}

}  // namespace rankfit
