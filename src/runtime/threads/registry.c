#include "runtime/threads/registry.h"

#include "os/census.h"
#include "os/memory.h"
#include "os/module.h"
#include "os/process.h"

enum { DEFAULT_DEADLINE_MS = 3000, DEFAULT_GRACE_MS = 250, DEFAULT_MUST_FINISH_MS = 60000 };

volatile int quietus__stop_requested;

static quietus__registry own_registry, *registry;

static void vacate_at_thread_end(void *slot) { quietus__vacate_slot(slot); }

/* The parent's threads, failure and exit are not the child's. */
static void reset_registry_in_child(void) {
  registry->process_id = quietus__process_id();
  registry->fork_depth++;
  registry->stop = (quietus__stop){0};
  quietus__forget_other_threads();
}

quietus__registry *quietus__threads(void) {
  if (registry)
    return registry;
  registry = quietus__module_share(&own_registry, QUIETUS__STATE_MARK);
  if (registry == &own_registry) {
    registry->process_id = quietus__process_id();
    quietus__local_open(&registry->self, vacate_at_thread_end);
    quietus__wakeup_open(&registry->progress);
    quietus__watchdog_open(&registry->watchdog);
    quietus__call_in_forked_child(reset_registry_in_child);
  }
  unsigned copy = atomic_fetch_add(&registry->copy_count, 1);
  if (copy < QUIETUS__MAX_COPIES)
    atomic_store(&registry->stop_flags[copy], &quietus__stop_requested);
  else
    quietus__stop_requested = 1; /* always taking the slow path is still right */
  quietus__publish_stop();
  return registry;
}

QUIETUS__AT_LOAD(load_threads) { quietus__threads(); }

/* It takes no lock, so that a signal handler can exit. Whoever stores last looks again. */
void quietus__publish_stop(void) {
  for (int stop, published = -1; (stop = quietus__is_stopping(&registry->stop)) != published;
       published = stop)
    for (unsigned i = 0; i < atomic_load(&registry->copy_count) && i < QUIETUS__MAX_COPIES; i++) {
      /* The flag is a plain int so that C++ can read it too. */
      volatile int *flag = atomic_load(&registry->stop_flags[i]);
      if (flag)
        atomic_store((volatile atomic_int *)flag, stop);
    }
}

void quietus__wake_all(void) {
  for (quietus__thread *slot = NULL; (slot = quietus__next_slot(slot)) != NULL;)
    quietus__wakeup_poke(&slot->wakeup);
}

void quietus_configure(const quietus_options *options) {
  atomic_store(&quietus__threads()->deadline_ms, options ? options->deadline_ms : 0);
  atomic_store(&registry->grace_ms, options ? options->grace_ms : 0);
  atomic_store(&registry->must_finish_ms, options ? options->must_finish_ms : 0);
}

quietus_options quietus__limits(void) {
  quietus_options given = {atomic_load(&registry->deadline_ms), atomic_load(&registry->grace_ms),
                           atomic_load(&registry->must_finish_ms)};
  return (quietus_options){given.deadline_ms ? given.deadline_ms : DEFAULT_DEADLINE_MS,
                           given.grace_ms ? given.grace_ms : DEFAULT_GRACE_MS,
                           given.must_finish_ms ? given.must_finish_ms : DEFAULT_MUST_FINISH_MS};
}

void quietus__forget_other_threads(void) {
  quietus__thread *self = quietus__self();
  for (quietus__thread *slot = NULL; (slot = quietus__next_slot(slot)) != NULL;)
    if (slot != self)
      quietus__vacate_slot(slot);
  if (self)
    atomic_store(&self->id, quietus__self_id());
  atomic_store(&registry->stop.exiting, 0);
  atomic_store(&registry->stop.pausing, 0);
  registry->watchdog = (quietus__watchdog){0};
  quietus__publish_stop();
}

quietus__thread *quietus__next_slot(quietus__thread *previous) {
  unsigned count = atomic_load(&registry->slot_count);
  quietus__thread *slots = atomic_load(&registry->slots), *next = previous ? previous + 1 : slots;
  return count && next < slots + count ? next : NULL;
}

quietus__thread *quietus__slot_of(quietus__thread_id id) {
  quietus__thread *slot = quietus__next_slot(NULL);
  while (slot && atomic_load(&slot->id) != id)
    slot = quietus__next_slot(slot);
  return slot;
}

quietus__thread *quietus__self(void) { return quietus__local_get(&quietus__threads()->self); }

quietus_status quietus__claim_slot(const char *name, quietus__thread **slot) {
  quietus__watchdog_settle(&quietus__threads()->watchdog);
  quietus__thread *slots = NULL;
  /* The loser of a race leaves some address space unused. */
  if (!atomic_load(&registry->slots))
    atomic_compare_exchange_strong(&registry->slots, &slots,
                                   quietus__map_memory(QUIETUS_MAX_THREADS * sizeof *slots));
  slots = atomic_load(&registry->slots);
  for (unsigned index = 0; slots && index < QUIETUS_MAX_THREADS; index++) {
    int vacant = QUIETUS__VACANT;
    if (!atomic_compare_exchange_strong(&slots[index].activity, &vacant, QUIETUS__RUNNING))
      continue;
    unsigned count = atomic_load(&registry->slot_count);
    while (count <= index &&
           !atomic_compare_exchange_weak(&registry->slot_count, &count, index + 1))
      continue;
    /* A wakeup that cannot be opened polls instead. */
    quietus__wakeup_open(&slots[index].wakeup);
    quietus__set_name(slots[index].name, name);
    *slot = &slots[index];
    return QUIETUS_OK;
  }
  return slots ? QUIETUS_LIMIT_REACHED : QUIETUS_NO_RESOURCES;
}

bool quietus__occupy_slot(quietus__thread *slot) {
  atomic_store(&slot->id, quietus__self_id());
  return quietus__local_set(&registry->self, slot);
}

void quietus__vacate_slot(quietus__thread *slot) {
  if (slot == quietus__self())
    quietus__local_set(&registry->self, NULL);
  slot->frame = NULL;
  atomic_store(&slot->id, 0);
  atomic_store(&slot->work, QUIETUS__OUR_CODE);
  atomic_store(&slot->regions, 0);
  atomic_store(&slot->is_joined_at_exit, false);
  quietus__set_name(slot->task, NULL);
  quietus__set_activity(slot, QUIETUS__VACANT);
}

quietus_status quietus__enrol(quietus__thread **self) {
  *self = quietus__self();
  if (*self)
    return QUIETUS_OK;
  const char *name = quietus__self_id() == quietus__main_thread() ? "main" : "unnamed";
  quietus_status status = quietus__claim_slot(name, self);
  if (status != QUIETUS_OK)
    return status;
  atomic_store(&(*self)->work, QUIETUS__DISCARDABLE_WORK);
  if (quietus__occupy_slot(*self))
    return QUIETUS_OK;
  quietus__vacate_slot(*self);
  *self = NULL;
  return QUIETUS_NO_RESOURCES;
}

void quietus__set_activity(quietus__thread *thread, quietus__activity activity) {
  atomic_store(&thread->activity, (int)activity);
  if (activity == QUIETUS__RUNNING || !quietus__is_stopping(&registry->stop))
    return;
  /* Waking the stopper for each of many threads would take longer than their stopping. */
  const quietus__thread *awaited = atomic_load(&registry->awaited);
  if (!awaited || awaited == thread)
    quietus__wakeup_poke(&registry->progress);
}

void quietus__set_name(quietus__name copy, const char *name) {
  size_t size = 0;
  for (; name && name[size] && size < QUIETUS_NAME_SIZE - 1; size++)
    atomic_store_explicit(&copy[size], name[size], memory_order_relaxed);
  while (size && (name[size] & 0xc0) == 0x80)
    size--;
  atomic_store_explicit(&copy[size], '\0', memory_order_relaxed);
}

void quietus__get_name(char copy[QUIETUS_NAME_SIZE], const quietus__name name) {
  for (size_t i = 0; i < QUIETUS_NAME_SIZE; i++)
    copy[i] = atomic_load_explicit(&name[i], memory_order_relaxed);
}

void quietus__describe(quietus__thread *thread, quietus_straggler *description) {
  description->thread_id = atomic_load(&thread->id);
  quietus__get_name(description->thread, thread->name);
  quietus__get_name(description->task,
                    atomic_load(&thread->regions) ? thread->region : thread->task);
}
