/* Waiting for the other threads to stop. */
#include "os/plain_exit.h"
#include "os/process.h"
#include "runtime/exit/phases.h"
#include "runtime/exit/readers.h"
#include "runtime/exit/safety.h"
#include "runtime/exit/step.h"
#include "runtime/threads/parking.h"

static bool is_straggler(quietus__exit *current, quietus__thread *thread) {
  /* In this order: a thread that leaves its region goes on running. */
  bool is_busy = atomic_load(&thread->regions) != 0;
  int activity = atomic_load(&thread->activity);
  is_busy = is_busy || activity == QUIETUS__RUNNING ||
            (activity == QUIETUS__PARKED_MIDWAY && !quietus__code());
  quietus__thread_id id = atomic_load(&thread->id);
  return is_busy && !quietus__is_spared(thread) && thread != quietus__self() &&
         (!id || id != current->former_runner);
}

quietus__thread *quietus__find_straggler(quietus__exit *current) {
  quietus__thread *thread = quietus__next_slot(NULL);
  while (thread && !is_straggler(current, thread))
    thread = quietus__next_slot(thread);
  return thread;
}

static bool is_needed(quietus__thread *thread, int code) {
  return atomic_load(&thread->regions) ||
         (atomic_load(&thread->work) == QUIETUS__NEEDED_WORK && code == 0);
}

static bool is_out_of_time(quietus__exit *current, quietus__thread *thread, int code) {
  quietus_options limits = quietus__limits();
  int work = atomic_load(&thread->work);
  unsigned patience_ms = limits.grace_ms;
  if (atomic_load(&thread->regions))
    patience_ms = limits.must_finish_ms;
  /* With no hook or destructor to come, work that nobody needs is not waited for at all. */
  else if (work != QUIETUS__NEEDED_WORK && current->strategy == QUIETUS_TERMINATE &&
           !atomic_load(&current->owes_destructors) && !quietus__has_hooks())
    patience_ms = 0;
  else if (work == QUIETUS__OUR_CODE || is_needed(thread, code))
    patience_ms = limits.deadline_ms;
  return quietus__has_waited(&current->for_threads, patience_ms);
}

static quietus__thread *find_awaited(quietus__exit *current) {
  for (quietus__thread *thread = NULL; (thread = quietus__next_slot(thread)) != NULL;)
    if (is_straggler(current, thread) && !is_out_of_time(current, thread, quietus__code()))
      return thread;
  return NULL;
}

static bool needed_work_waits_for_reader(quietus__exit *current) {
  for (quietus__thread *thread = NULL; (thread = quietus__next_slot(thread)) != NULL;)
    if (is_straggler(current, thread) && is_needed(thread, quietus__code()) &&
        quietus__waits_for_reader(current, atomic_load(&thread->id), false))
      return true;
  return false;
}

static bool run_owed_task(quietus__exit *current) {
  quietus__pool_calls *pools = atomic_load(&quietus__process()->pools);
  return pools && pools->run_owed_task(current);
}

void quietus__run_late_tasks(quietus__exit *current) {
  while (run_owed_task(current))
    continue;
}

/* Where there are no signal handlers, only a look at a stalled reader can make a wait long. */
static quietus__tick watch_wait(quietus__exit *current) {
  (void)current;
  return QUIETUS__DETACHES_LIBRARIES ? QUIETUS__TICK_IS_FREE : QUIETUS__TICK_COUNTS;
}

static void on_wait_cut(quietus__exit *current, quietus__cut cause) {
  if (cause != QUIETUS__REENTERED)
    quietus__report_cut(current, cause);
}

static void wait_for_threads(quietus__exit *current) {
  /* Each wait is short, but a signal handler that interrupts it may never return. */
  quietus__step step = {.kind = "a signal handler", .watch = watch_wait, .on_cut = on_wait_cut};
  step.limit_ms = quietus__limits().deadline_ms + quietus__limits().grace_ms;
  for (;;) {
    /* Asked first, since a thread may queue a must-finish task just before it parks. */
    quietus__thread *awaited = find_awaited(current);
    if (run_owed_task(current))
      continue;
    if (!awaited)
      return;
    quietus__wait wait = current->for_threads;
    quietus__step_begin(current, step);
    bool is_free = quietus__wait_a_little(&wait, awaited) && needed_work_waits_for_reader(current);
    quietus__step_end(current);
    if (!is_free)
      current->for_threads = wait;
  }
}

static void report_unfinished_work(quietus__exit *current) {
  int code = quietus__code();
  for (quietus__thread *thread = NULL; (thread = quietus__next_slot(thread)) != NULL;)
    if (is_straggler(current, thread) && is_needed(thread, code) &&
        is_out_of_time(current, thread, code))
      quietus__blame(QUIETUS__FAILURE, atomic_load(&thread->id),
                     atomic_load(&thread->regions) ? "its must-finish work was abandoned"
                                                   : "its work is needed, so the exit fails");
}

/* While we wait or run hooks, another thread may call exit. It has to leave its code and park
 * before it runs a destructor, in which it might stop for good. */
static void precede_plain_exit(quietus__exit *current) {
  if (current->precedes_plain_exit || (!find_awaited(current) && !quietus__has_hooks()))
    return;
  current->precedes_plain_exit = true;
  if (!quietus__step_try_begin(current, (quietus__step){.kind = "the list of exit handlers",
                                                        .limit_ms = quietus__limits().grace_ms,
                                                        .on_cut = quietus__ignore_cut}))
    return;
  quietus__precede_destructors();
  quietus__step_end(current);
}

void quietus__stop_threads(quietus__exit *current) {
  quietus__say(QUIETUS__TRACE, "quiesce");
  precede_plain_exit(current);
  wait_for_threads(current);
  /* A region that began before this store is seen by the second wait; a later one parks. */
  atomic_store(&quietus__the_stop()->is_final, true);
  wait_for_threads(current);
  report_unfinished_work(current);
}
