#include "runtime/stopping.h"

#include "os/census.h"
#include "runtime/hooks.h"
#include "runtime/message.h"
#include "runtime/registry.h"
#include "runtime/step.h"
#include "runtime/waiting.h"

#include <stdlib.h>

/* Kept across a take-over. */
static quietus__wait waited;

static bool is_other_and_busy(quietus__state *state, quietus__thread *thread) {
  quietus__thread_id id = atomic_load(&thread->id);
  return quietus__is_busy(thread) && !quietus__is_to_be_joined(state, thread) &&
         (!id || (id != quietus__self_id() && !quietus__is_former_runner(id)));
}

static bool is_needed(quietus__state *state, quietus__thread *thread) {
  return atomic_load(&thread->regions) ||
         (atomic_load(&thread->work) == QUIETUS__NEEDED_WORK && atomic_load(&state->code) == 0);
}

/* With no hook or destructor to come, work that nobody needs is not waited for at all. */
static unsigned patience_ms(quietus__state *state, quietus__thread *thread, bool code_follows) {
  if (atomic_load(&thread->regions))
    return atomic_load(&state->must_finish_ms);
  if (is_needed(state, thread))
    return atomic_load(&state->deadline_ms);
  switch (atomic_load(&thread->work)) {
  case QUIETUS__NEEDED_WORK:
    return atomic_load(&state->grace_ms);
  case QUIETUS__DISCARDABLE_WORK:
    return code_follows ? atomic_load(&state->grace_ms) : 0;
  default:
    return code_follows ? atomic_load(&state->deadline_ms) : 0;
  }
}

static quietus__thread *find_awaited(quietus__state *state, bool code_follows) {
  for (unsigned i = 0, count = atomic_load(&state->thread_count); i < count; i++) {
    quietus__thread *thread = &state->threads[i];
    if (is_other_and_busy(state, thread) &&
        !quietus__has_waited(&waited, patience_ms(state, thread, code_follows)))
      return thread;
  }
  return NULL;
}

static bool needed_work_is_writing(quietus__state *state) {
  for (unsigned i = 0, count = atomic_load(&state->thread_count); i < count; i++) {
    quietus__thread *thread = &state->threads[i];
    if (is_other_and_busy(state, thread) && is_needed(state, thread) &&
        quietus__thread_is_writing(atomic_load(&thread->id)))
      return true;
  }
  return false;
}

static void begin_owed_task(const char *name) {
  quietus__trace("must-finish task '%s'", name);
  quietus__step_begin((quietus__step){.kind = "must-finish task",
                                      .name = name,
                                      .limit_ms = atomic_load(&quietus__process()->must_finish_ms),
                                      .is_foreign = true});
}

static void wait_for_threads(quietus__state *state, bool code_follows) {
  for (;;) {
    /* Asked first, since a thread may queue such a task just before it parks. */
    quietus__thread *awaited = find_awaited(state, code_follows);
    const quietus__pool_calls *pool = atomic_load(&state->pool_calls);
    if (pool && pool->run_owed_task(begin_owed_task, quietus__step_end))
      continue;
    if (!awaited)
      return;
    quietus__wait before = waited;
    if (quietus__wait_a_little(state, &waited, awaited) && needed_work_is_writing(state))
      waited = before;
  }
}

static void say_of(quietus__thread *thread, const char *what, const char *consequence) {
  quietus_straggler who;
  quietus__describe(thread, &who);
  quietus__say("thread %lu '%s'%s%s%s %s; %s", who.thread_id, who.thread, *who.task ? " in '" : "",
               who.task, *who.task ? "'" : "", what, consequence);
}

static void report_unfinished_work(quietus__state *state, bool will_fall_back) {
  for (unsigned i = 0, count = atomic_load(&state->thread_count); i < count; i++) {
    quietus__thread *thread = &state->threads[i];
    if (!is_other_and_busy(state, thread) || !is_needed(state, thread))
      continue;
    if (!atomic_load(&thread->regions)) {
      if (!will_fall_back && quietus__has_waited(&waited, atomic_load(&state->deadline_ms)))
        say_of(thread, "did not stop", "leaving without it");
    } else if (quietus__has_waited(&waited, atomic_load(&state->must_finish_ms))) {
      say_of(thread, "did not finish in time", "its must-finish work was abandoned");
      quietus_fail(EXIT_FAILURE);
    }
  }
}

void quietus__stop_threads(quietus__state *state, quietus_strategy strategy) {
  quietus__trace("quiesce");
  bool code_follows = strategy != QUIETUS_TERMINATE || quietus__has_hooks(state);
  wait_for_threads(state, code_follows);
  /* A region that began before this store is seen by the second wait; a later one parks. */
  atomic_store(&state->regions_closed, true);
  wait_for_threads(state, code_follows);
  report_unfinished_work(state, strategy != QUIETUS_TERMINATE);
}

quietus__thread *quietus__find_straggler(quietus__state *state) {
  for (unsigned i = 0, count = atomic_load(&state->thread_count); i < count; i++)
    if (is_other_and_busy(state, &state->threads[i]))
      return &state->threads[i];
  return NULL;
}

static bool is_unsafe(quietus__thread_id id) {
  quietus__state *state = quietus__process();
  if (id == quietus__self_id() || id == atomic_load(&state->watchdog.thread) ||
      quietus__is_former_runner(id))
    return false;
  quietus__thread *thread = quietus__slot_of(state, id);
  if (!thread || atomic_load(&thread->regions) || quietus__is_to_be_joined(state, thread))
    return true;
  /* Asked before the activity is read, because the thread may wake and park meanwhile. */
  bool settled =
      atomic_load(&thread->activity) == QUIETUS__BLOCKED && quietus__thread_is_settled(id);
  return !settled && atomic_load(&thread->activity) != QUIETUS__PARKED;
}

quietus__thread_id quietus__find_unsafe_thread(void) { return quietus__find_thread(is_unsafe); }

quietus__thread_id quietus__await_safety(quietus__state *state) {
  for (quietus__wait wait = {0};; quietus__wait_a_little(state, &wait, NULL)) {
    quietus__thread_id id = quietus__find_unsafe_thread();
    if (!id || id == QUIETUS__UNLISTED_THREAD)
      return id;
    quietus__thread *thread = quietus__slot_of(state, id);
    int activity = thread ? atomic_load(&thread->activity) : QUIETUS__VACANT;
    /* One that is running may have had its time already. */
    bool overdue = activity == QUIETUS__RUNNING && !quietus__is_to_be_joined(state, thread) &&
                   quietus__has_waited(&waited, atomic_load(&state->grace_ms));
    unsigned patience = thread && !overdue ? atomic_load(&state->grace_ms) : QUIETUS__TICK_MS;
    if (activity == QUIETUS__DETAINED || quietus__has_waited(&wait, patience))
      return id;
  }
}

void quietus__blame(quietus__state *state, quietus__thread_id id, const char *consequence) {
  quietus__thread *thread = quietus__slot_of(state, id);
  if (id == QUIETUS__UNLISTED_THREAD)
    quietus__say("the system will not list this process's threads; %s", consequence);
  else if (!thread)
    quietus__say("thread %lu is not registered; %s", id, consequence);
  else if (atomic_load(&thread->activity) == QUIETUS__DETAINED)
    say_of(thread, "stopped outside a safe point and may hold a lock", consequence);
  else
    say_of(thread, "did not stop", consequence);
}
