/* quietus_quiesce and quietus_resume: a stop that ends. */
#include "runtime/threads/parking.h"
#include "runtime/threads/waiting.h"

/* The first of them, or NULL. */
static quietus__thread *find_unpaused(const quietus__thread *self, quietus_quiesce_report *report) {
  quietus__thread *first = NULL;
  for (quietus__thread *thread = NULL;
       (report || !first) && (thread = quietus__next_slot(thread)) != NULL;) {
    /* In this order: a thread that leaves its region goes on running. */
    if (thread == self ||
        (!atomic_load(&thread->regions) && atomic_load(&thread->activity) != QUIETUS__RUNNING))
      continue;
    first = first ? first : thread;
    if (report && report->count++ < QUIETUS_MAX_STRAGGLERS)
      quietus__describe(thread, &report->stragglers[report->count - 1]);
  }
  return first;
}

quietus_status quietus_quiesce(unsigned timeout_ms, quietus_quiesce_report *report) {
  quietus__thread *self;
  if (report)
    report->count = 0;
  quietus_status status = quietus__enrol(&self);
  if (status != QUIETUS_OK)
    return status;
  if (!timeout_ms)
    timeout_ms = quietus__limits().deadline_ms;

  quietus__wait turn = {0}, wait = {0};
  for (quietus__thread_id id = atomic_load(&self->id), holder = 0;; holder = 0) {
    quietus__park_if_stopped(self, false);
    if (atomic_compare_exchange_strong(&quietus__threads()->stop.pausing, &holder, id))
      break;
    if (holder == id)
      return QUIETUS_INVALID_STATE;
    /* Inside a must-finish region the safe point above does not wait. */
    if (atomic_load(&self->regions) && quietus__wait_a_little(&turn, NULL) &&
        quietus__has_waited(&turn, timeout_ms))
      return QUIETUS_TIMED_OUT;
  }
  quietus__publish_stop();
  for (quietus__thread *busy;
       (busy = find_unpaused(self, NULL)) != NULL && !quietus__has_waited(&wait, timeout_ms);) {
    quietus__wait_a_little(&wait, busy);
    quietus__park_if_stopped(self, false);
  }
  if (!quietus__has_waited(&wait, timeout_ms) || !find_unpaused(self, report))
    return QUIETUS_OK;
  quietus_resume();
  return QUIETUS_TIMED_OUT;
}

quietus_status quietus_resume(void) {
  quietus__thread_id id = quietus__self_id();
  if (!atomic_compare_exchange_strong(&quietus__threads()->stop.pausing, &id, 0))
    return QUIETUS_INVALID_STATE;
  quietus__publish_stop();
  quietus__wake_all();
  return QUIETUS_OK;
}
