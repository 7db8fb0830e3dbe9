#pragma once

#include <ostream>

#include "measure/quality/assessment.hpp"

namespace rankfit {

void write_assessment_json(std::ostream& out, const JobLayout& layout, const Assessment& assessment);

}  // namespace rankfit
