/* quietus_quiesce and quietus_resume: a stop that ends. */
#include "runtime/parking.h"
#include "runtime/registry.h"
#include "runtime/waiting.h"

/* The first of them, or NULL. Only a report needs the search to go on. */
static quietus__thread *find_stragglers(quietus__state *state, const quietus__thread *self,
                                        quietus_quiesce_report *report) {
  quietus__thread *first = NULL;
  for (unsigned i = 0, count = atomic_load(&state->thread_count); i < count && (report || !first);
       i++) {
    quietus__thread *thread = &state->threads[i];
    if (thread == self || !quietus__is_busy(thread))
      continue;
    first = first ? first : thread;
    if (report && report->count++ < QUIETUS_MAX_STRAGGLERS)
      quietus__describe(thread, &report->stragglers[report->count - 1]);
  }
  return first;
}

quietus_status quietus_quiesce(unsigned timeout_ms, quietus_quiesce_report *report) {
  quietus__state *state = quietus__process();
  quietus__thread *self;
  if (report)
    report->count = 0;
  quietus_status status = quietus__enrol(state, &self);
  if (status != QUIETUS_OK)
    return status;
  if (!timeout_ms)
    timeout_ms = atomic_load(&state->deadline_ms);

  quietus__wait turn = {0};
  for (quietus__thread_id id = atomic_load(&self->id), holder = 0;; holder = 0) {
    quietus__park_if_stopped(state, self);
    if (atomic_compare_exchange_strong(&state->pausing, &holder, id))
      break;
    if (holder == id)
      return QUIETUS_INVALID_STATE;
    /* Inside a must-finish region the safe point above does not wait. */
    if (atomic_load(&self->regions) && quietus__wait_a_little(state, &turn, NULL) &&
        quietus__has_waited(&turn, timeout_ms))
      return QUIETUS_TIMED_OUT;
  }
  quietus__publish_stop(state);

  quietus__wait wait = {0};
  for (quietus__thread *busy; (busy = find_stragglers(state, self, NULL)) != NULL &&
                              !quietus__has_waited(&wait, timeout_ms);) {
    quietus__wait_a_little(state, &wait, busy);
    quietus__park_if_stopped(state, self);
  }
  if (!quietus__has_waited(&wait, timeout_ms) || !find_stragglers(state, self, report))
    return QUIETUS_OK;
  quietus_resume();
  return QUIETUS_TIMED_OUT;
}

quietus_status quietus_resume(void) {
  quietus__state *state = quietus__process();
  quietus__thread_id id = quietus__self_id();
  if (!atomic_compare_exchange_strong(&state->pausing, &id, 0))
    return QUIETUS_INVALID_STATE;
  quietus__publish_stop(state);
  for (unsigned i = 0, count = atomic_load(&state->thread_count); i < count; i++)
    quietus__rouse(&state->threads[i]);
  return QUIETUS_OK;
}
