/* A thread's side of stopping. */
#ifndef QUIETUS_RUNTIME_THREADS_PARKING_H
#define QUIETUS_RUNTIME_THREADS_PARKING_H

#include "runtime/threads/registry.h"

bool quietus__is_spared(quietus__thread *thread);
/* Whether a safe point would park the caller now. `is_midway` is for the waits inside a task that
 * has not agreed to stop, which a successful exit lets pass. */
bool quietus__must_stop(quietus__thread *self, bool is_midway);
void quietus__park_if_stopped(quietus__thread *self, bool is_midway);
/* The caller, which may have no slot, will do no more of the program's work: nobody is to wait
 * for its regions or its tasks. */
void quietus__give_up_work(quietus__thread *self);
/* Gives up and never returns. */
QUIETUS_NORETURN void quietus__park_forever(quietus__activity activity);

/* False when the exit has stopped waiting for regions. The region must be left all the same. */
bool quietus__enter_region(quietus__thread *self, const char *name);
void quietus__leave_region(quietus__thread *self);

#endif
