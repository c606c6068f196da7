#include "runtime/step.h"

#include "os/census.h"
#include "os/clock.h"
#include "os/crashes.h"
#include "os/module.h"
#include "runtime/message.h"
#include "runtime/parking.h"
#include "runtime/sequence.h"
#include "runtime/stopping.h"

#include <stdlib.h>

/* Odd while a step is open. The runner and the watchdog race to close it by compare-and-swap, and
 * the winner owns the exit, with the plain variables of every phase. */
static atomic_uint serial;
static atomic_ulong opened_by;
static atomic_uint limit_ms;
static atomic_bool waits_for_a_lock, has_crashed;
static quietus__step current;
static char current_name[QUIETUS_NAME_SIZE];

static bool watched;
static quietus__thread_id former_runner;

static void report(const char *outcome) {
  if (current.name)
    quietus__say("%s '%s' %s", current.kind, current_name, outcome);
  else
    quietus__say("%s %s", current.kind, outcome);
}

static QUIETUS_NORETURN void take_over(quietus__state *state) {
  former_runner = atomic_exchange(&state->exiting, quietus__self_id());
  watched = !quietus__is_detaching() && quietus__watchdog_replace(&state->watchdog);
  quietus__trace("deadline: %s", current.kind);
  bool crashed = atomic_exchange(&has_crashed, false);
  if (current.on_expiry && !crashed) {
    current.on_expiry();
  } else {
    report(crashed ? "crashed" : "did not finish in time and was abandoned");
    quietus_fail(EXIT_FAILURE);
  }
  quietus__proceed();
}

static bool waits_for_a_reader(quietus__state *state) {
  if (atomic_load(&state->delivering))
    return true;
  if (!atomic_load(&waits_for_a_lock))
    return quietus__thread_is_writing(atomic_load(&opened_by));
  quietus__thread_id writer = quietus__find_thread(quietus__thread_is_writing);
  return writer && writer != QUIETUS__UNLISTED_THREAD;
}

/* Counting ticks rather than time forgives a machine that stalls or sleeps. */
static void tick(void) {
  static atomic_uint seen, spent_ms;
  quietus__state *state = quietus__process();
  unsigned open = atomic_load(&serial);
  if (atomic_exchange(&seen, open) != open || open % 2 == 0) {
    atomic_store(&spent_ms, 0);
    return;
  }
  bool is_over =
      atomic_load(&has_crashed) ||
      (!waits_for_a_reader(state) &&
       atomic_fetch_add(&spent_ms, QUIETUS__TICK_MS) + QUIETUS__TICK_MS >= atomic_load(&limit_ms));
  if (is_over && atomic_compare_exchange_strong(&serial, &open, open + 1))
    take_over(state);
}

/* A crashed step is one that has run out of time at once: the watchdog has the stack to go on. */
static void on_crash(void) {
  quietus__state *state = quietus__process();
  if (!quietus__is_exiting_thread(state)) {
    quietus__say("thread %lu crashed during the exit", quietus__self_id());
    quietus_fail(EXIT_FAILURE);
    quietus__park_forever(state, QUIETUS__DETAINED);
  }
  atomic_store(&has_crashed, true);
  bool in_step = atomic_load(&serial) % 2 == 1;
  while (watched && in_step && !quietus__is_detaching())
    quietus__sleep_ms(QUIETUS__FOREVER);
  if (in_step)
    atomic_fetch_add(&serial, 1);
  take_over(state);
}

void quietus__arm_deadline(quietus__state *state) {
  state->watchdog.tick = tick;
  watched = quietus__watchdog_arm(&state->watchdog);
}

bool quietus__can_risk_blocking(void) { return watched || !quietus__find_unsafe_thread(); }

bool quietus__was_taken_over(void) { return former_runner != 0; }

bool quietus__is_former_runner(quietus__thread_id id) { return id == former_runner; }

void quietus__step_begin(quietus__step step) {
  quietus__state *state = quietus__process();
  current = step;
  quietus__copy_name(current_name, step.name);
  atomic_store(&limit_ms, step.limit_ms);
  atomic_store(&waits_for_a_lock, step.waits_for_a_lock);
  atomic_store(&state->delivering, false);
  atomic_store(&opened_by, quietus__self_id());
  atomic_fetch_add(&serial, 1);
  if (step.is_foreign)
    quietus__watchdog_isolate(&state->watchdog);
  /* Making a thread can itself outlast a short step. */
  if (!quietus__is_exiting_thread(state))
    quietus__park_forever(state, QUIETUS__DETAINED);
  if (step.is_foreign && !step.waits_for_a_lock)
    quietus__catch_crashes(on_crash);
}

/* False if no step was open. */
static bool close_step(void) {
  quietus__state *state = quietus__process();
  unsigned open = atomic_load(&serial);
  /* Read after the serial, so a successor's step is never taken for our own. */
  bool ours = atomic_load(&opened_by) == quietus__self_id();
  return ours && open % 2 == 1 && quietus__is_exiting_thread(state) &&
         atomic_compare_exchange_strong(&serial, &open, open + 1);
}

void quietus__step_end(void) {
  if (!close_step())
    quietus__park_forever(quietus__process(), QUIETUS__DETAINED);
}

void quietus__step_interrupt(void) {
  quietus__step_end();
  report("called exit during the exit");
  quietus_fail(EXIT_FAILURE);
}

void quietus_hook_delivering(bool delivering) {
  quietus__state *state = quietus__process();
  if (quietus__is_exiting_thread(state))
    atomic_store(&state->delivering, delivering);
}
