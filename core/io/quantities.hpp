#pragma once

#include <string>

#include "core/ids.hpp"

namespace rankfit {

/// "1,234,567".
std::string with_separators(WideCount number);

/// "55.7 MB".
std::string byte_size(WideCount bytes);

/// "-52.9%"; empty if there was nothing before.
std::string change(WideCount before, WideCount after);

/// A change as a share, such as "-52%" or "+4.5%".
std::string percent(double share);

}  // namespace rankfit
