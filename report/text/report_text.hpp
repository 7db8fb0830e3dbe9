#pragma once

#include <cstdint>
#include <ostream>
#include <string_view>

#include "report/report.hpp"

namespace rankfit {

struct ReportStyle {
  bool is_full = false;  // or else it fits a screen
  bool has_colour = false;
};

std::string why_no_advice(const Report& report);

/// The overview, the advice, and the start of each table that has something to say.
void write_report(std::ostream& out, const Report& report, ReportStyle style);

void write_view(std::ostream& out, const RunData& run, const View& view, const ViewRequest& request,
                std::size_t most_rows = SIZE_MAX);

}  // namespace rankfit
