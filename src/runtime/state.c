#include "runtime/state.h"

#include "os/clock.h"
#include "os/module.h"
#include "os/streams.h"
#include "runtime/registry.h"
#include "runtime/sequence.h"

#include <stdlib.h>
#include <string.h>

enum { DEFAULT_DEADLINE_MS = 3000, DEFAULT_GRACE_MS = 250, DEFAULT_MUST_FINISH_MS = 60000 };
enum { SPINS_BEFORE_YIELDING = 64, YIELDS_BEFORE_SLEEPING = 1024 };

volatile int quietus__stop_requested;

static quietus__state own_state;
static quietus__state *shared_state;

static void open_state(quietus__state *state) {
  /* getenv at exit would race with the threads that are still running. */
  const char *trace = getenv("QUIETUS_TRACE");
  state->tracing = trace && *trace && strcmp(trace, "0") != 0;
  quietus_configure(NULL);
  quietus__local_open(&state->self, quietus__on_thread_end);
  quietus__wakeup_open(&state->progress);
  quietus__streams_open();
  quietus__watchdog_open(&state->watchdog);
}

void quietus__on_load(void) {
  if (shared_state)
    return;
  quietus__state *state = shared_state = quietus__module_share(&own_state, QUIETUS__STATE_MARK);
  if (state == &own_state)
    open_state(state);
  if (state == &own_state || quietus__module_is_executable()) {
    atomic_store(&state->owner, &quietus__this_copy);
    quietus__module_follow_destructors();
  }
  quietus__acquire(&state->flags_lock);
  bool listed = state->copy_count < QUIETUS__MAX_COPIES;
  if (listed)
    state->stop_flags[state->copy_count++] = &quietus__stop_requested;
  else
    quietus__stop_requested = 1; /* always taking the slow path is still right */
  quietus__release(&state->flags_lock);
  quietus__publish_stop(state);
}

void quietus__survive(quietus__state *state) {
  quietus__release(&state->files_lock);
  quietus__release(&state->flags_lock);
  quietus__release(&state->hooks_lock);
  quietus__release(&state->pools_lock);
  state->pools = NULL;
  quietus__forget_other_threads(state);
  atomic_store(&state->pausing, 0);
  atomic_store(&state->watchdog.thread, 0);
}

/* The parent's files, failure and exit are not the child's. */
void quietus__on_fork_child(void) {
  quietus__state *state = shared_state;
  quietus__survive(state);
  if (atomic_exchange(&state->remove_files, NULL))
    for (size_t i = 0; i < QUIETUS_MAX_TEMPORARY_FILES; i++)
      atomic_store(&state->temporary_files[i], NULL);
  atomic_store(&state->die_of_interrupt, NULL);
  atomic_store(&state->interrupt, 0);
  atomic_store(&state->exiting, 0);
  atomic_store(&state->joining, false);
  atomic_store(&state->code, 0);
  atomic_store(&state->regions_closed, false);
  quietus__publish_stop(state);
}

quietus__state *quietus__process(void) {
  if (!shared_state)
    quietus__on_load();
  return shared_state;
}

void quietus__acquire_held(quietus__lock *lock) {
  for (unsigned tries = 0; atomic_load_explicit(lock, memory_order_relaxed) ||
                           atomic_exchange_explicit(lock, true, memory_order_acquire);
       tries++) {
    /* Yielding alone would never let a holder of lower priority run. */
    if (tries > YIELDS_BEFORE_SLEEPING)
      quietus__sleep_ms(1);
    else if (tries > SPINS_BEFORE_YIELDING)
      quietus__yield();
    else
      quietus__relax();
  }
}

bool quietus__remove_temporary_files(quietus__state *state) {
  bool (*remove_files)(quietus__state *) = atomic_load(&state->remove_files);
  return !remove_files || remove_files(state);
}

void quietus__publish_stop(quietus__state *state) {
  quietus__acquire(&state->flags_lock);
  int stop = quietus__is_stopping(state);
  /* The flag is a plain int so that C++ can read it too. */
  for (unsigned i = 0; i < state->copy_count; i++)
    atomic_store((volatile atomic_int *)state->stop_flags[i], stop);
  quietus__release(&state->flags_lock);
}

bool quietus__is_exiting_thread(quietus__state *state) {
  quietus__thread_id exiting = atomic_load(&state->exiting);
  return exiting && exiting == quietus__self_id();
}

void quietus__copy_name(char copy[QUIETUS_NAME_SIZE], const char *name) {
  size_t size = 0;
  for (; name && name[size] && size < QUIETUS_NAME_SIZE - 1; size++)
    copy[size] = name[size];
  while (size && (name[size] & 0xc0) == 0x80)
    size--;
  copy[size] = '\0';
}

void quietus_configure(const quietus_options *options) {
  quietus__state *state = quietus__process();
  quietus_options given = options ? *options : (quietus_options){0};
  atomic_store(&state->deadline_ms, given.deadline_ms ? given.deadline_ms : DEFAULT_DEADLINE_MS);
  atomic_store(&state->grace_ms, given.grace_ms ? given.grace_ms : DEFAULT_GRACE_MS);
  atomic_store(&state->must_finish_ms,
               given.must_finish_ms ? given.must_finish_ms : DEFAULT_MUST_FINISH_MS);
}
