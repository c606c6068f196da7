#include "runtime/pool/frame.h"

quietus_status quietus__resolve_options(const quietus_task_options *given, quietus__thread *self,
                                        quietus_task_options *resolved) {
  *resolved = given ? *given : (quietus_task_options){0};
  if (resolved->flags != 0 && resolved->flags != QUIETUS_DISCARDABLE &&
      resolved->flags != QUIETUS_MUST_FINISH)
    return QUIETUS_INVALID_ARGUMENT;
  /* Otherwise a region could wait for ever on a worker that parked halfway through its work. */
  if (atomic_load_explicit(&self->regions, memory_order_relaxed))
    resolved->flags = QUIETUS_MUST_FINISH;
  if (!resolved->name)
    resolved->name = "unnamed task";
  return QUIETUS_OK;
}

bool quietus__enter_frame(quietus__thread *self, quietus__frame *frame, quietus__job *job,
                          const char *name, unsigned flags) {
  *frame =
      (quietus__frame){.outer = self->frame,
                       .job = job,
                       .name = name,
                       .outer_work = atomic_load_explicit(&self->work, memory_order_relaxed),
                       .is_needed = flags != QUIETUS_DISCARDABLE || quietus__is_needed_job(job),
                       .is_region = flags == QUIETUS_MUST_FINISH};
  self->frame = frame;
  quietus__set_name(self->task, name);
  /* Sequentially consistent: either an exit sees this, or the next look at the stop sees it. */
  if (frame->is_needed)
    atomic_store(&self->work, QUIETUS__NEEDED_WORK);
  else if (frame->outer_work == QUIETUS__OUR_CODE)
    atomic_store(&self->work, QUIETUS__DISCARDABLE_WORK);
  return !frame->is_region || quietus__enter_region(self, name);
}

void quietus__leave_frame(quietus__thread *self, const quietus__frame *frame) {
  if (frame->is_region)
    quietus__leave_region(self);
  /* Release: an exit that sees the work end also sees the failure that it recorded. */
  atomic_store_explicit(&self->work, frame->outer_work, memory_order_release);
  quietus__set_name(self->task, frame->outer ? frame->outer->name : NULL);
  self->frame = frame->outer;
}

void quietus__suspend_frames(quietus__thread *self, bool for_good) {
  for (quietus__frame *frame = self->frame; frame; frame = frame->outer) {
    bool was_known =
        atomic_exchange(for_good ? &frame->job->is_abandoned : &frame->job->is_suspended, true);
    quietus__thread *waiter = atomic_load(&frame->job->waiter);
    if (!was_known && waiter && waiter != self)
      quietus__wakeup_poke(&waiter->wakeup);
  }
  if (for_good)
    self->frame = NULL;
}
