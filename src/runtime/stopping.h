/* Stopping the other threads for the exit, and checking that they have stopped. */
#ifndef QUIETUS_RUNTIME_STOPPING_H
#define QUIETUS_RUNTIME_STOPPING_H

#include "runtime/state.h"

void quietus__stop_threads(quietus__state *state, quietus_strategy strategy);

/* A known thread that has not stopped, or NULL. */
quietus__thread *quietus__find_straggler(quietus__state *state);
/* Any other thread that is not parked at a safe point, or 0. */
quietus__thread_id quietus__find_unsafe_thread(void);
/* The same, after a moment's wait for threads that are just ending or just blocking. */
quietus__thread_id quietus__await_safety(quietus__state *state);

/* One line that blames the thread, which need not be known, for the consequence. */
void quietus__blame(quietus__state *state, quietus__thread_id id, const char *consequence);

#endif
