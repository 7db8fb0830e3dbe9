#pragma once

#include "analysis/advice/advice.hpp"

namespace rankfit {

/// Ranks or threads take turns on some CPUs, while their host has idle ones.
void advise_on_binding(const RunData& run, std::vector<Advice>& advice);

/// A rank's memory is far from its CPUs.
void advise_on_memory(const RunData& run, std::vector<Advice>& advice);

}  // namespace rankfit
