/* The threads that we know, each in a static slot. */
#ifndef QUIETUS_RUNTIME_REGISTRY_H
#define QUIETUS_RUNTIME_REGISTRY_H

#include "runtime/state.h"

/* The caller's slot, or NULL. */
static inline quietus__thread *quietus__self(quietus__state *state) {
  return quietus__local_get(&state->self);
}

/* The caller's slot, made now as a discardable one if need be. */
quietus_status quietus__enrol(quietus__state *state, quietus__thread **self);

/* A worker's slot is claimed before it starts and vacated after it is joined, so that an exit
 * never meets it as a stranger. */
quietus_status quietus__claim_slot(quietus__state *state, const char *name, quietus__thread **slot);
bool quietus__occupy_slot(quietus__state *state, quietus__thread *slot);
void quietus__rename_slot(quietus__thread *slot, const char *name);
void quietus__vacate_slot(quietus__state *state, quietus__thread *slot);

quietus__thread *quietus__slot_of(quietus__state *state, quietus__thread_id id);
void quietus__describe(quietus__thread *thread, quietus_straggler *description);

void quietus__on_thread_end(void *slot);
void quietus__forget_other_threads(quietus__state *state);

#endif
