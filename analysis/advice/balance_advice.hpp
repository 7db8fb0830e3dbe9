#pragma once

#include "analysis/advice/advice.hpp"

namespace rankfit {

/// One rank computes while the others wait in MPI.
void advise_on_ranks(const RunData& run, std::vector<Advice>& advice);

/// One thread computes while the rest of its OpenMP team is idle.
void advise_on_serial_code(const RunData& run, std::vector<Advice>& advice);

}  // namespace rankfit
