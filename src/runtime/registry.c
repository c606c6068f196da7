#include "runtime/registry.h"

#include "os/census.h"
#include "runtime/parking.h"

void quietus__rename_slot(quietus__thread *slot, const char *name) {
  quietus__acquire(&slot->name_lock);
  quietus__copy_name(slot->name, name);
  quietus__release(&slot->name_lock);
}

quietus_status quietus__claim_slot(quietus__state *state, const char *name,
                                   quietus__thread **slot) {
  quietus__watchdog_settle(&state->watchdog);
  for (unsigned index = 0; index < QUIETUS_MAX_THREADS; index++) {
    quietus__thread *candidate = &state->threads[index];
    int vacant = QUIETUS__VACANT;
    if (atomic_load(&candidate->activity) != vacant ||
        !atomic_compare_exchange_strong(&candidate->activity, &vacant, QUIETUS__RUNNING))
      continue;
    unsigned count = atomic_load(&state->thread_count);
    while (count <= index && !atomic_compare_exchange_weak(&state->thread_count, &count, index + 1))
      continue;
    if (!quietus__wakeup_open(&candidate->wakeup)) {
      quietus__vacate_slot(state, candidate);
      return QUIETUS_NO_RESOURCES;
    }
    quietus__rename_slot(candidate, name);
    *slot = candidate;
    return QUIETUS_OK;
  }
  return QUIETUS_LIMIT_REACHED;
}

bool quietus__occupy_slot(quietus__state *state, quietus__thread *slot) {
  atomic_store(&slot->id, quietus__self_id());
  return quietus__local_set(&state->self, slot);
}

void quietus__vacate_slot(quietus__state *state, quietus__thread *slot) {
  slot->frame = NULL;
  atomic_store(&slot->id, 0);
  atomic_store(&slot->work, QUIETUS__OUR_CODE);
  atomic_store(&slot->regions, 0);
  atomic_store(&slot->task, NULL);
  atomic_store(&slot->region, NULL);
  atomic_store(&slot->joined_at_exit, false);
  atomic_store(&slot->may_end, false);
  atomic_store(&slot->dismissed, false);
  quietus__set_activity(state, slot, QUIETUS__VACANT);
}

quietus_status quietus__enrol(quietus__state *state, quietus__thread **self) {
  *self = quietus__self(state);
  if (*self)
    return QUIETUS_OK;
  const char *name = quietus__self_id() == quietus__main_thread() ? "main" : "unnamed";
  quietus_status status = quietus__claim_slot(state, name, self);
  if (status != QUIETUS_OK)
    return status;
  atomic_store(&(*self)->work, QUIETUS__DISCARDABLE_WORK);
  if (quietus__occupy_slot(state, *self))
    return QUIETUS_OK;
  quietus__vacate_slot(state, *self);
  *self = NULL;
  return QUIETUS_NO_RESOURCES;
}

quietus__thread *quietus__slot_of(quietus__state *state, quietus__thread_id id) {
  for (unsigned i = 0, count = atomic_load(&state->thread_count); i < count; i++)
    if (atomic_load(&state->threads[i].id) == id)
      return &state->threads[i];
  return NULL;
}

void quietus__describe(quietus__thread *thread, quietus_straggler *description) {
  description->thread_id = atomic_load(&thread->id);
  quietus__acquire(&thread->name_lock);
  quietus__copy_name(description->thread, thread->name);
  quietus__release(&thread->name_lock);
  const char *region = atomic_load(&thread->region);
  quietus__copy_name(description->task, region ? region : atomic_load(&thread->task));
}

void quietus__on_thread_end(void *slot) {
  quietus__state *state = quietus__process();
  quietus__local_set(&state->self, NULL);
  quietus__vacate_slot(state, slot);
}

void quietus__forget_other_threads(quietus__state *state) {
  quietus__thread *self = quietus__self(state);
  for (unsigned i = 0, count = atomic_load(&state->thread_count); i < count; i++) {
    quietus__release(&state->threads[i].name_lock);
    if (&state->threads[i] != self)
      quietus__vacate_slot(state, &state->threads[i]);
  }
  if (self)
    atomic_store(&self->id, quietus__self_id());
}
