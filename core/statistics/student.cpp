#include "core/statistics/student.hpp"

#include <unsupported/Eigen/SpecialFunctions>

#include <cmath>

namespace rankfit {

double critical_t(double probability, double degrees_of_freedom) {
  // The two tails beyond t are the incomplete beta function of x = n / (n + t²).
  constexpr int halvings = 60;
  double low = 0;
  double high = 1;
  for (int step = 0; step < halvings; ++step) {
    const double x = (low + high) / 2;
    (Eigen::numext::betainc(degrees_of_freedom / 2, 0.5, x) < probability ? low : high) = x;
  }
  return std::sqrt(degrees_of_freedom * (1 / high - 1));
}

}  // namespace rankfit
