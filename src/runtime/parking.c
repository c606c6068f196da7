#include "runtime/parking.h"

#include "os/clock.h"
#include "runtime/registry.h"

void quietus__set_activity(quietus__state *state, quietus__thread *thread,
                           quietus__activity activity) {
  atomic_store(&thread->activity, (int)activity);
  if (activity == QUIETUS__RUNNING || !quietus__is_stopping(state))
    return;
  /* Waking the stopper for each of many threads would take longer than their stopping. */
  const quietus__thread *awaited = atomic_load(&state->awaited);
  if (!awaited || awaited == thread)
    quietus__wakeup_poke(&state->progress);
}

bool quietus__must_stop(quietus__state *state, quietus__thread *self) {
  if (atomic_load(&self->regions) || quietus__is_to_be_joined(state, self))
    return false;
  quietus__thread_id stopper = atomic_load(&state->exiting);
  if (!stopper)
    stopper = atomic_load(&state->pausing);
  return stopper && stopper != atomic_load(&self->id);
}

void quietus__park_if_stopped(quietus__state *state, quietus__thread *self) {
  for (;;) {
    if (quietus__must_stop(state, self)) {
      quietus__set_activity(state, self, QUIETUS__PARKED);
      while (quietus__must_stop(state, self))
        quietus__wakeup_wait(&self->wakeup, QUIETUS__FOREVER);
    }
    if (atomic_load(&self->activity) == QUIETUS__RUNNING)
      break;
    /* A stop that began while this thread showed as safe is seen on the next turn. */
    atomic_store(&self->activity, QUIETUS__RUNNING);
  }
  if (atomic_load(&state->handed_over) && quietus__is_exiting_thread(state) &&
      atomic_exchange(&state->handed_over, false)) {
    quietus__give_up_work(state, self);
    atomic_load(&state->owner)->proceed();
  }
}

void quietus__doze(quietus__state *state, quietus__thread *self, bool (*done)(void *argument),
                   void *argument) {
  quietus__set_activity(state, self, QUIETUS__PARKED);
  if (!done(argument))
    quietus__wakeup_wait(&self->wakeup, QUIETUS__FOREVER);
  quietus__park_if_stopped(state, self);
}

void quietus__rouse(quietus__thread *thread) {
  if (atomic_load(&thread->activity) == QUIETUS__PARKED)
    quietus__wakeup_poke(&thread->wakeup);
}

void quietus__give_up_work(quietus__state *state, quietus__thread *self) {
  if (!self)
    return;
  if (self->frame)
    atomic_load(&state->pool_calls)->abandon_frames(self);
  atomic_store(&self->regions, 0);
  atomic_store(&self->region, NULL);
  atomic_store(&self->may_end, false);
}

void quietus__park_forever(quietus__state *state, quietus__activity activity) {
  quietus__refuse_cancellation();
  quietus__thread *self = quietus__self(state);
  quietus__give_up_work(state, self);
  if (self)
    quietus__set_activity(state, self, activity);
  for (;;)
    quietus__sleep_ms(QUIETUS__FOREVER);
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
