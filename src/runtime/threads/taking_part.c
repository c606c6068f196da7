/* The calls by which a thread takes part in a stop. A program that only exits links none. */
#include "runtime/threads/parking.h"

quietus_status quietus_thread_register(const char *name, unsigned flags) {
  quietus__thread *self = quietus__self();
  if (!name || (flags & ~(unsigned)(QUIETUS_DISCARDABLE | QUIETUS_JOINED_AT_EXIT)))
    return QUIETUS_INVALID_ARGUMENT;
  quietus_status status = self && self->frame ? QUIETUS_INVALID_STATE : quietus__enrol(&self);
  if (status != QUIETUS_OK)
    return status;
  quietus__set_name(self->name, name);
  atomic_store(&self->is_joined_at_exit, (flags & QUIETUS_JOINED_AT_EXIT) != 0);
  atomic_store(&self->work,
               flags & QUIETUS_DISCARDABLE ? QUIETUS__DISCARDABLE_WORK : QUIETUS__NEEDED_WORK);
  quietus__park_if_stopped(self, false);
  return QUIETUS_OK;
}

void quietus_thread_unregister(void) {
  quietus__thread *self = quietus__self();
  /* Inside pool work the slot is still in use. */
  if (!self || self->frame)
    return;
  quietus__park_if_stopped(self, false);
  quietus__vacate_slot(self);
}

void quietus__stop_here(void) {
  quietus__thread *self = quietus__self();
  /* A thread that reaches a safe point takes part, registered or not. */
  if (self || (!quietus__is_exiting_thread() && quietus__enrol(&self) == QUIETUS_OK))
    quietus__park_if_stopped(self, false);
}

void quietus_blocking_begin(void) {
  quietus__thread *self = quietus__self();
  if (self)
    quietus__set_activity(self, QUIETUS__BLOCKED);
}

bool quietus_blocking_try_end(void) {
  quietus__thread *self = quietus__self();
  if (self)
    quietus__set_activity(self, QUIETUS__RUNNING);
  return !self || !quietus__must_stop(self, false);
}

void quietus_blocking_end(void) {
  quietus__thread *self = quietus__self();
  if (self)
    quietus__park_if_stopped(self, false);
}

quietus_status quietus_must_finish_begin(const char *name) {
  quietus__thread *self;
  quietus_status status = name ? quietus__enrol(&self) : QUIETUS_INVALID_ARGUMENT;
  if (status != QUIETUS_OK || quietus__enter_region(self, name))
    return status;
  quietus__park_forever(QUIETUS__DETAINED);
}

void quietus_must_finish_end(void) {
  quietus__thread *self = quietus__self();
  if (self)
    quietus__leave_region(self);
}
