#ifndef QUIETUS_RUNTIME_EXIT_ENTRIES_H
#define QUIETUS_RUNTIME_EXIT_ENTRIES_H

#include "runtime/exit/state.h"

/* The copy that runs exits and follows the C runtime's. It is this one if no other came first. */
const quietus__owner *quietus__find_owner(void);

#endif
