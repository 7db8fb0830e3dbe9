#pragma once

namespace rankfit {

/// The value of Student's |t| that is passed with this probability.
double critical_t(double probability, double degrees_of_freedom);

}  // namespace rankfit
