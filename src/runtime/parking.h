/* A thread's side of stopping: safe points, waits and must-finish regions. */
#ifndef QUIETUS_RUNTIME_PARKING_H
#define QUIETUS_RUNTIME_PARKING_H

#include "runtime/state.h"

/* Also tells whoever is waiting for threads to stop. */
void quietus__set_activity(quietus__state *state, quietus__thread *thread,
                           quietus__activity activity);

/* Whether a safe point would park the caller now. */
bool quietus__must_stop(quietus__state *state, quietus__thread *self);
/* A safe point. It returns early for a dismissed worker, which is to end. */
void quietus__park_if_stopped(quietus__state *state, quietus__thread *self);
/* Sleeps, counted as safe, until poked; then a safe point. `done`, if any, is tested after the
 * thread shows as PARKED, so a waker that makes it true and then calls quietus__rouse cannot be
 * missed. */
void quietus__doze(quietus__state *state, quietus__thread *self, bool (*done)(void *argument),
                   void *argument, unsigned timeout_ms);
void quietus__rouse(quietus__thread *thread);

/* The caller, which may have no slot, will do no more of the program's work: nobody is to wait
 * for its regions or its tasks. */
void quietus__give_up_work(quietus__state *state, quietus__thread *self);
/* Gives up and never returns. */
QUIETUS_NORETURN void quietus__park_forever(quietus__state *state, quietus__activity activity);

/* False when the exit has stopped waiting for regions. */
bool quietus__enter_region(quietus__state *state, quietus__thread *self, const char *name);
void quietus__leave_region(quietus__state *state, quietus__thread *self);

#endif
