#pragma once

#include <string>

#include "profiler/format/details.hpp"

// The records that rankfit adds to those of the ranks. Each is a whole line.
namespace rankfit {

std::string encode_record(const Hang& hang);
std::string encode_record(const ModuleSymbols& symbols);

}  // namespace rankfit
