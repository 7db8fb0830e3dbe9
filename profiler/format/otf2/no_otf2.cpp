#include "profiler/format/otf2/otf2_traffic.hpp"

namespace rankfit {

Profile read_otf2_trace(const std::string& anchor) {
  throw InputError({anchor}, "rankfit was built without OTF2 3",
                   "build it with libotf2, or record the job with 'rankfit profile'");
}

}  // namespace rankfit
