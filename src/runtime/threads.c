/* The calls by which a thread takes part in a stop. A program that only exits links none of them.
 */
#include "runtime/parking.h"
#include "runtime/registry.h"

quietus_status quietus_thread_register(const char *name, unsigned flags) {
  quietus__state *state = quietus__process();
  quietus__thread *self = quietus__self(state);
  if (!name || (flags & ~(unsigned)(QUIETUS_DISCARDABLE | QUIETUS_JOINED_AT_EXIT)))
    return QUIETUS_INVALID_ARGUMENT;
  if (self && self->frame)
    return QUIETUS_INVALID_STATE;
  quietus_status status = quietus__enrol(state, &self);
  if (status != QUIETUS_OK)
    return status;
  quietus__rename_slot(self, name);
  atomic_store(&self->joined_at_exit, (flags & QUIETUS_JOINED_AT_EXIT) != 0);
  atomic_store(&self->work,
               flags & QUIETUS_DISCARDABLE ? QUIETUS__DISCARDABLE_WORK : QUIETUS__NEEDED_WORK);
  quietus__park_if_stopped(state, self);
  return QUIETUS_OK;
}

void quietus_thread_unregister(void) {
  quietus__state *state = quietus__process();
  quietus__thread *self = quietus__self(state);
  /* Inside pool work the slot is still in use. */
  if (!self || self->frame)
    return;
  quietus__park_if_stopped(state, self);
  quietus__on_thread_end(self);
}

void quietus__doze(quietus__state *state, quietus__thread *self, bool (*done)(void *argument),
                   void *argument, unsigned timeout_ms) {
  quietus__set_activity(state, self, QUIETUS__PARKED);
  if (!done || !done(argument))
    quietus__wakeup_wait(&self->wakeup, timeout_ms);
  quietus__park_if_stopped(state, self);
}

void quietus__stop_here(void) {
  quietus__state *state = quietus__process();
  quietus__thread *self = quietus__self(state);
  /* A thread that reaches a safe point takes part, registered or not. */
  if (self || (!quietus__is_exiting_thread(state) && quietus__enrol(state, &self) == QUIETUS_OK))
    quietus__park_if_stopped(state, self);
}

void quietus_blocking_begin(void) {
  quietus__state *state = quietus__process();
  quietus__thread *self = quietus__self(state);
  if (self)
    quietus__set_activity(state, self, QUIETUS__BLOCKED);
}

void quietus_blocking_end(void) {
  quietus__state *state = quietus__process();
  quietus__thread *self = quietus__self(state);
  if (self)
    quietus__park_if_stopped(state, self);
}

bool quietus__enter_region(quietus__state *state, quietus__thread *self, const char *name) {
  if (atomic_fetch_add(&self->regions, 1) != 0)
    return true;
  atomic_store(&self->region, name);
  return !atomic_load(&state->regions_closed) || quietus__is_to_be_joined(state, self) ||
         quietus__is_exiting_thread(state);
}

void quietus__leave_region(quietus__state *state, quietus__thread *self) {
  unsigned depth = atomic_load(&self->regions);
  if (depth == 1)
    atomic_store(&self->region, NULL);
  if (depth)
    atomic_store(&self->regions, depth - 1);
  if (quietus__is_stopping(state))
    quietus__wakeup_poke(&state->progress);
}

quietus_status quietus_must_finish_begin(const char *name) {
  quietus__state *state = quietus__process();
  quietus__thread *self;
  quietus_status status = name ? quietus__enrol(state, &self) : QUIETUS_INVALID_ARGUMENT;
  if (status == QUIETUS_OK && !quietus__enter_region(state, self, name))
    quietus__park_forever(state, QUIETUS__DETAINED);
  return status;
}

void quietus_must_finish_end(void) {
  quietus__state *state = quietus__process();
  quietus__thread *self = quietus__self(state);
  if (self)
    quietus__leave_region(state, self);
}
