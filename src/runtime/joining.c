#include "runtime/joining.h"

#include "os/census.h"
#include "os/thread.h"
#include "runtime/message.h"
#include "runtime/parking.h"
#include "runtime/registry.h"
#include "runtime/step.h"
#include "runtime/stopping.h"

#include <stdlib.h>

#define SKIPPING "falling back to terminate, without the program's destructors"

void quietus__spare_joined_threads(quietus__state *state) {
  atomic_store(&state->joining, true);
  for (unsigned i = 0, count = atomic_load(&state->thread_count); i < count; i++)
    if (atomic_load(&state->threads[i].joined_at_exit))
      quietus__rouse(&state->threads[i]);
}

static bool may_run_destructors(quietus__state *state) {
  /* They would destroy what the straggler is using. A success takes that risk, since skipping
   * them would turn it into a failure anyway. */
  quietus__thread *straggler = quietus__find_straggler(state);
  if (straggler && atomic_load(&state->code) != 0) {
    quietus__blame(state, atomic_load(&straggler->id), SKIPPING);
    return false;
  }
  if (quietus__was_taken_over() || !quietus__can_risk_blocking()) {
    quietus__say("the exit is past its deadline or has none; " SKIPPING);
    return false;
  }
  quietus__thread_id main_id = quietus__main_thread();
  if (main_id == quietus__self_id())
    return true;
  quietus__thread *main_thread = quietus__slot_of(state, main_id);
  if (!main_thread || atomic_load(&main_thread->activity) != QUIETUS__PARKED) {
    quietus__say("thread %lu, the main thread, is not waiting at a safe point; " SKIPPING, main_id);
    return false;
  }
  quietus__trace("handing the exit to the main thread");
  /* This thread was trusted to run destructors itself, so it counts as safe. */
  quietus__thread *self;
  if (quietus__enrol(state, &self) == QUIETUS_OK)
    atomic_store(&self->activity, QUIETUS__PARKED);
  atomic_store(&state->handed_over, true);
  atomic_store(&state->exiting, main_id);
  quietus__wakeup_poke(&main_thread->wakeup);
  quietus__park_forever(state, QUIETUS__PARKED);
}

bool quietus__claim_destructors(quietus__state *state) {
  if (may_run_destructors(state))
    return true;
  quietus_fail(EXIT_FAILURE);
  return false;
}

void quietus__join_workers(quietus__state *state) {
  /* Ending a thread runs its thread-local destructors and every DLL's notifications. */
  quietus__step_begin((quietus__step){.kind = "joining the workers",
                                      .limit_ms = atomic_load(&state->deadline_ms),
                                      .is_foreign = true});
  bool ending[QUIETUS_MAX_THREADS];
  unsigned count = atomic_load(&state->thread_count);
  for (unsigned i = 0; i < count; i++) {
    quietus__thread *thread = &state->threads[i];
    ending[i] = atomic_load(&thread->activity) == QUIETUS__PARKED &&
                atomic_load(&thread->may_end) && !atomic_exchange(&thread->dismissed, true);
    if (ending[i])
      quietus__rouse(thread);
  }
  for (unsigned i = 0; i < count; i++)
    if (ending[i])
      quietus__os_thread_join(&state->threads[i].os);
  quietus__step_end();
}
