/* Codes, elections, tasks and regions. */
#include "cases.h"

static void plain(void) { leave_by(way, argument ? (int)strtol(argument, NULL, 10) : 0); }

static void first_failure(void) {
  quietus_fail(0);
  quietus_fail(5);
  quietus_fail(6);
}

static void fail_soon(void *unused) {
  (void)unused;
  atomic_fetch_add(&started, 1);
  sleep_ms(is_raw(way) ? 5000 : 1);
  quietus_fail(3);
}

static void task_fails(void) {
  quietus_group_run(new_group(2), fail_soon, NULL, NULL);
  await_started(1);
}

static void never_return(void *unused) {
  (void)unused;
  atomic_fetch_add(&started, 1);
  sleep_forever();
}

static void start_long_task(unsigned flags) {
  quietus_group_run(new_group(2), never_return, NULL,
                    &(quietus_task_options){.name = "long job", .flags = flags});
  await_started(1);
}

/* The deadline is far beyond the suite's timeout, so waiting for it would show as a hang. */
static void long_task_failing(void) {
  quietus_configure(&(quietus_options){.deadline_ms = 600000, .grace_ms = 20});
  start_long_task(0);
  leave_by(way, 4);
}

static void long_task_discardable(void) {
  quietus_configure(&(quietus_options){.deadline_ms = 600000, .grace_ms = 20});
  start_long_task(QUIETUS_DISCARDABLE);
}

static void long_task_succeeding(void) {
  shorten_limits();
  start_long_task(0);
}

static void must_finish_missed(void) {
  shorten_limits();
  start_long_task(QUIETUS_MUST_FINISH);
}

static void print_task(void *text) { fputs(text, stdout); }

static void queued_work(void) {
  quietus_group *group = new_group(1);
  quietus_group_run(group, print_task, (char[]){" dropped"}, NULL);
  static char owed[] = " owed";
  quietus_group_run(group, print_task, owed, &(quietus_task_options){.flags = QUIETUS_MUST_FINISH});
}

static void count_items(void *count, size_t begin, size_t end) {
  quietus_safe_point();
  atomic_fetch_add((atomic_size_t *)count, end - begin);
}

THREAD(commit_slowly) {
  atomic_size_t count = 0;
  quietus_must_finish_begin("commit");
  atomic_fetch_add(&started, 1);
  sleep_ms(is_raw(way) ? 5000 : 30);
  quietus_parallel_for(context, 0, 1000, count_items, &count, NULL);
  fputs(atomic_load(&count) == 1000 ? " committed" : " torn", stdout);
  quietus_must_finish_end();
  for (;; sleep_ms(1))
    quietus_safe_point();
  return 0;
}

static void must_finish_region(void) {
  quietus_configure(&(quietus_options){.grace_ms = 1});
  start_thread(commit_slowly, new_pool(3));
  await_started(1);
  leave_by(way, 4);
}

static void exit_at_the_end(void *unused, size_t begin, size_t end) {
  (void)unused;
  (void)begin;
  if (end == 64)
    leave_by(way, 4);
}

static void exit_inside_region(void) {
  quietus_must_finish_begin("commit");
  quietus_parallel_for(new_pool(3), 0, 64, exit_at_the_end, NULL,
                       &(quietus_task_options){.grain = 1});
}

THREAD(exit_together) {
  atomic_fetch_add(&started, 1);
  await_started(7);
  leave_by(way, context ? 4 : 5);
}

static void many_exits(void) {
  static char hook[] = " once";
  quietus_add_hook("once", print_hook, hook);
  for (int i = 0; i < 6; i++)
    start_thread(exit_together, i % 2 ? hook : NULL);
  exit_together(NULL);
}

THREAD(start_pool) {
  (void)context;
  quietus_thread_register("starter", QUIETUS_DISCARDABLE);
  atomic_fetch_add(&started, 1);
  new_pool(8);
  for (;; sleep_ms(1))
    quietus_safe_point();
  return 0;
}

static void pool_starting(void) {
  quietus_configure(&(quietus_options){.grace_ms = 5000});
  start_thread(start_pool, NULL);
  await_started(1);
}

THREAD(idle) {
  if (context) {
    quietus_thread_register("idler", 0);
    quietus_blocking_begin();
  }
  atomic_fetch_add(&started, 1);
  sleep_forever();
  return 0;
}

static void stranger(void) {
  start_thread(idle, NULL);
  await_started(1);
}

static void blocked(void) {
  quietus_configure(&(quietus_options){.grace_ms = 5000});
  start_thread(idle, &started);
  await_started(1);
}

static thread_handle joinable;
static atomic_bool told_to_end;

THREAD(run_until_told) {
  quietus_thread_register("joinable", QUIETUS_DISCARDABLE | (context ? QUIETUS_JOINED_AT_EXIT : 0));
  atomic_fetch_add(&started, 1);
  for (; !atomic_load(&told_to_end); sleep_ms(1))
    quietus_safe_point();
  return 0;
}

static void join_at_exit(void) {
  atomic_store(&told_to_end, true);
  join_thread(joinable);
  fputs(" joined", stdout);
}

static void joined_by_destructor(void) {
  if (!argument)
    shorten_limits();
  joinable = start_thread(run_until_told, argument ? &joinable : NULL);
  atexit(join_at_exit);
  await_started(1);
}

THREAD(exit_successfully) {
  (void)context;
  leave_by(way, 0);
}

static void main_is_elsewhere(void) {
  start_thread(exit_successfully, NULL);
  sleep_forever();
}

static void bad_strategy(void) {
  quietus_exit_with((quietus_strategy)(QUIETUS_JOIN + started + 5), 7);
}

const exit_case thread_cases[] = {{"plain", plain},
                                  {"first-failure", first_failure},
                                  {"task-fails", task_fails},
                                  {"long-task-failing", long_task_failing},
                                  {"long-task-discardable", long_task_discardable},
                                  {"long-task-succeeding", long_task_succeeding},
                                  {"must-finish-missed", must_finish_missed},
                                  {"must-finish-region", must_finish_region},
                                  {"queued-work", queued_work},
                                  {"exit-inside-region", exit_inside_region},
                                  {"many-exits", many_exits},
                                  {"pool-starting", pool_starting},
                                  {"stranger", stranger},
                                  {"blocked", blocked},
                                  {"joined-by-destructor", joined_by_destructor},
                                  {"main-is-elsewhere", main_is_elsewhere},
                                  {"bad-strategy", bad_strategy},
                                  {"random", run_random_program},
                                  {NULL, NULL}};
