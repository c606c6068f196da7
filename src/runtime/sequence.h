/* elect -> arm the deadline -> quiesce -> hooks -> [destructors] -> flush -> seal -> last call */
#ifndef QUIETUS_RUNTIME_SEQUENCE_H
#define QUIETUS_RUNTIME_SEQUENCE_H

#include "runtime/state.h"

extern const quietus__owner quietus__this_copy;

/* Carries on from wherever the exit has got to. Only the thread that owns the exit calls it. */
QUIETUS_NORETURN void quietus__proceed(void);

#endif
