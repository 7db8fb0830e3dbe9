#pragma once

#include "analysis/advice/advice.hpp"

namespace rankfit {

/// A kernel that takes much of the run, an idle GPU, many tiny kernels, and copies that take long or go far.
void advise_on_gpus(const RunData& run, std::vector<Advice>& advice);

}  // namespace rankfit
