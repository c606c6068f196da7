/* The part of the exit that only QUIETUS_JOIN has. */
#ifndef QUIETUS_RUNTIME_JOINING_H
#define QUIETUS_RUNTIME_JOINING_H

#include "runtime/state.h"

/* Before threads are stopped: exempts those that the program's destructors will join. */
void quietus__spare_joined_threads(quietus__state *state);

/* Moves the exit to the main thread, where destructors belong, and never returns if it does.
 * Otherwise says whether the caller may run them; if not, it has reported why. */
bool quietus__claim_destructors(quietus__state *state);

/* Ends and joins each worker that has nothing of the user's on its stack. */
void quietus__join_workers(quietus__state *state);

#endif
