// Marks the phases of an MPI program for rankfit's profiler. There is nothing to link, and without the
// profiler the call does nothing.
#ifndef RANKFIT_H
#define RANKFIT_H

#include <mpi.h>

#define RANKFIT_PHASE_LEVEL 0x726b66

// From now on, this rank's traffic and time belong to the named phase. NULL returns to "main".
static inline void rankfit_phase(const char* name) { MPI_Pcontrol(RANKFIT_PHASE_LEVEL, name); }

#endif
