#pragma once

#include <ostream>

#include "report/diff_report.hpp"

namespace rankfit {

void write_diff_text(std::ostream& out, const DiffReport& report);

}  // namespace rankfit
