#pragma once

#include <string>
#include <string_view>

namespace rankfit {

/// Without its parameters, and without the suffix of a version or of a compiler's clone.
std::string demangled(std::string_view symbol);

}  // namespace rankfit
