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
