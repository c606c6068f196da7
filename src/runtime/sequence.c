#include "runtime/sequence.h"

#include "os/module.h"
#include "os/process.h"
#include "runtime/flush.h"
#include "runtime/hooks.h"
#include "runtime/joining.h"
#include "runtime/message.h"
#include "runtime/parking.h"
#include "runtime/profiles.h"
#include "runtime/registry.h"
#include "runtime/step.h"
#include "runtime/stopping.h"

#include <stdlib.h>

#define FALLING_BACK "falling back to terminate"

static enum { QUIESCE, HOOKS, DESTRUCTORS, IN_DESTRUCTORS, FLUSH, SEALED } phase;
static quietus_strategy strategy;
static int code_given_to_exit;
static bool executable_has_finished;

static void announce(int code) {
  quietus__trace("last call: %s(%d)", quietus__last_call_name(strategy), code);
}

static void run_destructors(quietus__state *state) {
  if (!quietus__claim_destructors(state))
    return;
  phase = IN_DESTRUCTORS;
  quietus__trace("join");
  quietus__join_workers(state);
  quietus__trace("destructors");
  code_given_to_exit = quietus__visible_code(atomic_load(&state->code));
  quietus__step_begin((quietus__step){.kind = "a destructor or atexit handler",
                                      .limit_ms = atomic_load(&state->deadline_ms),
                                      .is_foreign = true});
  /* The sequence goes on in quietus__on_destructors_done. */
  quietus__last_call(QUIETUS_JOIN, code_given_to_exit);
}

/* Nothing in the process can bound DLL destructors, so they run only if nothing can block them. */
static void check_threads(quietus__state *state) {
  if (strategy == QUIETUS_TERMINATE)
    return;
  quietus__thread_id unsafe = quietus__await_safety(state);
  if (unsafe)
    quietus__blame(state, unsafe, FALLING_BACK);
  else if (quietus__was_taken_over())
    quietus__say("a step of the exit was abandoned and may hold a lock; " FALLING_BACK);
  else
    return;
  strategy = QUIETUS_TERMINATE;
}

static void last_call_expired(void) { quietus__say("the last call is stuck; " FALLING_BACK); }

static void report_leftovers(void) { quietus__say("a temporary file could not be removed"); }

static void remove_temporary_files(quietus__state *state) {
  static bool is_stuck;
  if (is_stuck)
    return;
  is_stuck = true;
  quietus__step_begin((quietus__step){.kind = "removing temporary files",
                                      .limit_ms = atomic_load(&state->deadline_ms),
                                      .on_expiry = report_leftovers});
  bool all_gone = quietus__remove_temporary_files(state);
  quietus__step_end();
  is_stuck = false;
  if (!all_gone)
    report_leftovers();
}

/* Everything that has to reach the system, after which the code is final. */
static int deliver_and_seal(quietus__state *state) {
  phase = FLUSH;
  quietus__flush_streams(state);
  check_threads(state);
  /* Known before the profiles are written, because exit() would have written some. */
  if (strategy == QUIETUS_JOIN &&
      quietus__visible_code(atomic_load(&state->code)) != code_given_to_exit)
    strategy = QUIETUS_TERMINATE;
  quietus__write_profiles(state, strategy, executable_has_finished);
  quietus__flush_unlisted_streams(state);
  remove_temporary_files(state);
  if (strategy != QUIETUS_JOIN && !atomic_load(&state->interrupt))
    quietus__check_leaks(state);
  phase = SEALED;
  int code = atomic_load(&state->code);
  quietus__release_pipe_signal();
  if (code && code == atomic_load(&state->interrupt))
    atomic_load (&state->die_of_interrupt)(code);
  return quietus__visible_code(code);
}

static void watch_last_call(quietus__state *state) {
  quietus__step_begin((quietus__step){.kind = "a library's destructor",
                                      .limit_ms = atomic_load(&state->deadline_ms),
                                      .on_expiry = last_call_expired});
}

void quietus__proceed(void) {
  quietus__state *state = quietus__process();
  if (phase == QUIESCE) {
    quietus__stop_threads(state, strategy);
    phase = HOOKS;
  }
  if (phase == HOOKS) {
    quietus__run_hooks(state);
    phase = DESTRUCTORS;
  }
  if (phase == DESTRUCTORS && strategy == QUIETUS_JOIN)
    run_destructors(state);
  /* Destructors may have written since. */
  if (phase == SEALED)
    quietus__restart_flush();
  if (phase == FLUSH && strategy == QUIETUS_JOIN)
    check_threads(state);
  /* A join that gets here has no exit() to return to. Either has said why it is falling back. */
  if (phase == SEALED || strategy == QUIETUS_JOIN)
    strategy = QUIETUS_TERMINATE;
  int code = deliver_and_seal(state);
  announce(code);
  void (*release_early)(int) = atomic_exchange(&state->release_early, NULL);
  if (release_early)
    release_early(code);
  watch_last_call(state);
  quietus__last_call(strategy, code);
}

void quietus__on_destructors_done(void) {
  quietus__state *state = quietus__process();
  if (atomic_load(&state->owner) != &quietus__this_copy)
    return;
  if (!atomic_load(&state->exiting) && !atomic_load(&state->interrupt)) {
    /* A plain exit, in which this is all that we were asked for. */
    quietus__remove_temporary_files(state);
    return;
  }
  /* Another thread returned from main or called exit(): its code must not beat ours. */
  if (!quietus__is_exiting_thread(state))
    quietus__park_forever(state, QUIETUS__DETAINED);
  if (phase == SEALED)
    return;
  if (phase != IN_DESTRUCTORS) {
    quietus__step_interrupt();
    quietus__proceed();
  }
  quietus__step_end();
  executable_has_finished = true;
  phase = FLUSH;
  quietus__run_hooks(state);
  int code = deliver_and_seal(state);
  /* exit() cannot be given another code, and may not be called twice. */
  if (code != code_given_to_exit)
    strategy = QUIETUS_TERMINATE;
  announce(code);
  watch_last_call(state);
  if (strategy == QUIETUS_TERMINATE)
    quietus__last_call(strategy, code);
}

static QUIETUS_NORETURN void leave(quietus_strategy asked, int code) {
  quietus__state *state = quietus__process();
  quietus_fail(code);
  /* From a DLL's destructor in somebody else's exit, there is no other way left to go. */
  if (quietus__is_detaching() && !quietus__is_exiting_thread(state)) {
    quietus__survive(state);
    atomic_store(&state->exiting, 0);
    asked = QUIETUS_TERMINATE;
  }
  quietus__thread_id self = quietus__self_id(), elected = 0;
  if (!atomic_compare_exchange_strong(&state->exiting, &elected, self)) {
    if (elected != self)
      quietus__park_forever(state, QUIETUS__DETAINED);
    quietus__step_interrupt();
    quietus__give_up_work(state, quietus__self(state));
    quietus__proceed();
  }
  quietus__refuse_cancellation();
  quietus__publish_stop(state);
  quietus__thread *slot = quietus__self(state);
  quietus__give_up_work(state, slot);
  quietus__hold_pipe_signal();
  quietus__trace("elected: thread %lu '%s', strategy %s, code %d", self,
                 slot ? slot->name : "unregistered", quietus_strategy_name(asked), code);
  strategy = quietus__effective_strategy(asked);
  quietus__arm_deadline(state);
  if (strategy == QUIETUS_JOIN)
    quietus__spare_joined_threads(state);
  quietus__proceed();
}

const quietus__owner quietus__this_copy = {leave, quietus__proceed, QUIETUS_DEFAULT_STRATEGY};

void quietus_fail(int code) {
  int success = 0;
  atomic_compare_exchange_strong(&quietus__process()->code, &success, code);
}

bool quietus_is_exiting(void) {
  return quietus__is_detaching() || atomic_load(&quietus__process()->exiting);
}

quietus_strategy quietus_default_strategy(void) {
  return atomic_load(&quietus__process()->owner)->strategy;
}

void quietus_exit(int code) { quietus_exit_with(quietus_default_strategy(), code); }

void quietus_exit_with(quietus_strategy asked, int code) {
  if (!quietus_strategy_name(asked)) {
    quietus__say("%d is not a strategy; " FALLING_BACK, (int)asked);
    asked = QUIETUS_TERMINATE;
  }
  for (;;)
    atomic_load(&quietus__process()->owner)->exit(asked, code);
}
