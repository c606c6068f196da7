#include "checker.h"
#include "unit.h"

#include "runtime/exit/sequence.h"

#include <stdio.h>

/* Set by a control, to take one guard away. */
static bool is_guarded;
static atomic_int hooks_run, holding, committing, finished;

static int count_hook(void *unused) { return atomic_fetch_add(&hooks_run, 1) && unused; }

static void exit_successfully(void) {
  quietus_configure(&(quietus_options){.deadline_ms = 30, .grace_ms = 20, .must_finish_ms = 40});
  quietus_add_hook("count", count_hook, NULL);
  model_ready();
  quietus_exit_with(QUIETUS_EXIT_PROCESS, 0);
}

static void use_lock(void) {
  atomic_store(&holding, 1);
  atomic_store(&holding, 0);
}

static void exit_failing(void) {
  quietus_thread_register("failing", is_guarded ? 0 : QUIETUS_DISCARDABLE);
  if (!is_guarded)
    quietus_blocking_begin();
  model_ready();
  quietus_exit_with(QUIETUS_EXIT_PROCESS, 3);
}

static void work_between_waits(void) {
  quietus_thread_register("worker", 0);
  quietus_blocking_begin();
  model_ready();
  if (is_guarded)
    quietus_blocking_end();
  use_lock();
  quietus_blocking_begin();
}

static void stop_at_safe_point(void) {
  work_between_waits();
  model_block(NULL, 0, false);
}

static const char *elected_once_with_true_code(quietus_strategy strategy, int code) {
  return hooks_run != 1                  ? "the hook did not run once"
         : code != 3                     ? "the failure was lost"
         : strategy != QUIETUS_TERMINATE ? "destructors ran beside a thread that lost the election"
                                         : NULL;
}

static const char *no_lock_is_orphaned(quietus_strategy strategy, int code) {
  return holding && strategy != QUIETUS_TERMINATE ? "a lock was orphaned"
         : strategy == QUIETUS_TERMINATE || code  ? "it fell back"
                                                  : NULL;
}

static void commit(void) {
  quietus_thread_register("committer", QUIETUS_DISCARDABLE);
  quietus_blocking_begin();
  model_ready();
  if (is_guarded)
    quietus_must_finish_begin("commit");
  atomic_store(&committing, 1);
  atomic_store(&committing, 0);
  quietus_must_finish_end();
  model_block(NULL, 0, false);
}

static const char *no_commit_is_cut(quietus_strategy strategy, int code) {
  (void)strategy;
  return committing ? "a commit was cut" : code ? "the exit failed" : NULL;
}

static void pause_and_check(void) {
  quietus_thread_register("pauser", 0);
  model_ready();
  if (quietus_quiesce(20, NULL) != QUIETUS_OK)
    model_fail("the pause timed out");
  if (atomic_load(&holding))
    model_fail("a worker ran during the pause");
  quietus_resume();
  /* The worker must get to its end, or a wakeup was lost. */
  model_block(&finished, 0, false);
  model_end(QUIETUS_TERMINATE, 0);
}

static void work_then_finish(void) {
  work_between_waits();
  atomic_store(&finished, 1);
}

static const char *anything(quietus_strategy strategy, int code) {
  return strategy == QUIETUS_TERMINATE && !code ? NULL : "it ended oddly";
}

/* Without the guards it must break the promise named, or with NULL any promise. */
static void check(const scenario *threads, const char *without_guard) {
  size_t states;
  is_guarded = true;
  const char *broken = model_check(threads, &states);
  printf("%zu states\n", states);
  assert_string_equal(broken ? broken : "", "");
  is_guarded = false;
  broken = model_check(threads, &states);
  assert_non_null(broken);
  if (without_guard)
    assert_string_equal(broken, without_guard);
}

TEST(two_exits_elect_one_and_the_failure_wins) {
  check(&(scenario){{exit_successfully, exit_failing}, elected_once_with_true_code},
        "the failure was lost");
}

TEST(destructors_never_meet_a_running_thread) {
  check(&(scenario){{exit_successfully, stop_at_safe_point}, no_lock_is_orphaned},
        "a lock was orphaned");
}

TEST(a_region_is_whole_or_never_begun) {
  check(&(scenario){{exit_successfully, commit}, no_commit_is_cut}, "a commit was cut");
}

TEST(a_pause_excludes_the_workers_and_loses_no_wakeup) {
  check(&(scenario){{pause_and_check, work_then_finish}, anything},
        "a worker ran during the pause");
}

TEST(three_threads_elect_and_park) {
  check(&(scenario){{exit_successfully, exit_failing, stop_at_safe_point},
                    elected_once_with_true_code},
        "the failure was lost");
}

static const char *nothing_is_cut(quietus_strategy strategy, int code) {
  return holding && strategy != QUIETUS_TERMINATE ? "a lock was orphaned"
                                                  : no_commit_is_cut(strategy, code);
}

TEST(three_threads_stop_and_commit) {
  check(&(scenario){{exit_successfully, commit, stop_at_safe_point}, nothing_is_cut}, NULL);
}

static atomic_int first_runs, first_ends, second_runs, has_been_signalled;

static int run_first(void *sticks) {
  atomic_fetch_add(&first_runs, 1);
  if (sticks)
    model_block(NULL, 0, false);
  atomic_store(&first_ends, 1);
  return 0;
}

static int run_second(void *unused) { return atomic_fetch_add(&second_runs, 1) && unused; }

static void exit_with_two_hooks(void *first_sticks) {
  quietus_configure(&(quietus_options){.deadline_ms = 1, .grace_ms = 1});
  quietus_add_hook("second", run_second, NULL);
  quietus_add_hook("first", run_first, first_sticks);
  model_ready();
  quietus_exit_with(QUIETUS_EXIT_PROCESS, 0);
}

static void exit_with_quick_hooks(void) { exit_with_two_hooks(NULL); }
static void exit_with_stuck_hook(void) { exit_with_two_hooks(&first_runs); }

static const char *cuts_are_owned_up_to(quietus_strategy strategy, int code) {
  if (!quietus__is_exiting_thread())
    return "two threads ran the exit";
  if (first_runs > 1 || second_runs > 1)
    return "a hook ran twice";
  if (!model_flushes)
    return "the flush was skipped";
  bool was_cut = !first_ends || !second_runs;
  if (was_cut && !code)
    return "a hook was cut in silence";
  return was_cut && strategy != QUIETUS_TERMINATE && !has_been_signalled
             ? "destructors ran beside an abandoned hook"
             : NULL;
}

static const char *the_next_hook_runs(quietus_strategy strategy, int code) {
  return second_runs ? cuts_are_owned_up_to(strategy, code) : "a hook was skipped";
}

static void stand_by(void) {
  model_ready();
  if (is_guarded)
    model_watch(0);
}

TEST(the_deadline_ends_a_stuck_hook) {
  check(&(scenario){{exit_with_stuck_hook, stand_by}, the_next_hook_runs}, "it does not end");
}

/* The control carries the exit on without having won the step. */
static void tick_at_any_point(void) {
  model_ready();
  if (is_guarded)
    model_watch(1);
  model_block(&first_runs, 0, false);
  quietus__proceed();
}

TEST(a_take_over_at_any_point_leaves_one_runner) {
  check(&(scenario){{exit_with_quick_hooks, tick_at_any_point}, cuts_are_owned_up_to}, NULL);
}

/* The control goes on from the same phase, but without closing the step that it interrupted. */
static void exit_from_handler(void) {
  has_been_signalled = 1;
  if (is_guarded || !first_runs)
    quietus_exit_with(QUIETUS_EXIT_PROCESS, 0);
  quietus__proceed();
}

static void signal_the_runner(void) {
  model_ready();
  model_signal(0, exit_from_handler);
}

TEST(a_handler_may_exit_at_any_point) {
  check(&(scenario){{exit_with_quick_hooks, signal_the_runner}, cuts_are_owned_up_to},
        "a hook was cut in silence");
}

TEST(a_handler_may_race_with_a_take_over) {
  check(&(scenario){{exit_with_quick_hooks, tick_at_any_point, signal_the_runner},
                    cuts_are_owned_up_to},
        NULL);
}

static void fail_from_handler(void) {
  has_been_signalled = 1;
  if (is_guarded)
    quietus_exit_with(QUIETUS_EXIT_PROCESS, 3);
  model_block(NULL, 0, false);
}

static void signal_then_stop(void) {
  quietus_thread_register("worker", 0);
  model_ready();
  model_signal(0, fail_from_handler);
  quietus_blocking_end();
}

static const char *the_handlers_code_wins(quietus_strategy strategy, int code) {
  (void)strategy;
  return code == 3 ? NULL : "the failure was lost";
}

TEST(a_handler_may_exit_while_a_worker_is_awaited) {
  check(&(scenario){{exit_successfully, signal_then_stop}, the_handlers_code_wins},
        "it does not end");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(two_exits_elect_one_and_the_failure_wins),
      cmocka_unit_test(destructors_never_meet_a_running_thread),
      cmocka_unit_test(a_region_is_whole_or_never_begun),
      cmocka_unit_test(a_pause_excludes_the_workers_and_loses_no_wakeup),
      cmocka_unit_test(three_threads_elect_and_park),
      cmocka_unit_test(three_threads_stop_and_commit),
      cmocka_unit_test(the_deadline_ends_a_stuck_hook),
      cmocka_unit_test(a_take_over_at_any_point_leaves_one_runner),
      cmocka_unit_test(a_handler_may_exit_at_any_point),
      cmocka_unit_test(a_handler_may_race_with_a_take_over),
      cmocka_unit_test(a_handler_may_exit_while_a_worker_is_awaited),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
