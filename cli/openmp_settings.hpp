#pragma once

namespace rankfit {

/// The OMP_* variables in our environment are meant for the user's job. Our own OpenMP library would act on
/// them as it loads: print to the job's output, and bind us, and so the job, to one core. They are hidden
/// until this is called.
void restore_openmp_settings();

}  // namespace rankfit
