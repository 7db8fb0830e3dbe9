#pragma once

#include <string>

namespace rankfit::probe {

/// The kernel's events whose weighted sum is a PAPI event, each as "FACTOR TYPE CONFIG CONFIG1 CONFIG2 "; or
/// '!' and why there are none.
std::string kernel_events(const std::string& name);

}  // namespace rankfit::probe
