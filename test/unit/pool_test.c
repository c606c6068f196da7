#include "support.h"
#include "unit.h"

#include <quietus/quietus.h>

#include <stdatomic.h>

static quietus_pool *pool;
static atomic_int visits[20000], tally;

static int make_pool(void **state) {
  (void)state;
  atomic_store(&tally, 0);
  return (int)quietus_pool_create(&pool, &(quietus_pool_options){.threads = 4, .name = "tester"});
}

static int destroy_pool(void **state) {
  (void)state;
  quietus_pool_destroy(pool);
  return 0;
}

static void visit(void *grain, size_t begin, size_t end) {
  require(begin < end && (!grain || end - begin <= (size_t)grain), "a chunk has the wrong size\n");
  while (begin < end)
    atomic_fetch_add(&visits[begin++], 1);
}

TEST(each_item_is_visited_once) {
  uint64_t dice = 1;
  for (int round = 0; round < 200; round++) {
    size_t begin = roll(&dice, 100), end = begin + roll(&dice, round % 4 ? 70 : 19000);
    quietus_task_options options = {.grain = roll(&dice, 3) ? 0 : roll(&dice, 50)};
    assert_int_equal(quietus_parallel_for(pool, begin, end, visit, (void *)options.grain, &options),
                     QUIETUS_OK);
    for (size_t i = 0; i < end + 100; i++)
      assert_int_equal(atomic_exchange(&visits[i], 0), i >= begin && i < end);
  }
}

static void add_size(void *unused, size_t begin, size_t end) {
  (void)unused;
  atomic_fetch_add(&tally, (int)(end - begin));
}

TEST(a_range_may_end_at_the_largest_size) {
  quietus_parallel_for(pool, SIZE_MAX - 100, SIZE_MAX, add_size, NULL,
                       &(quietus_task_options){.grain = 64});
  assert_int_equal(atomic_load(&tally), 100);
}

static void nest(void *depth, size_t begin, size_t end) {
  for (; begin < end; begin++)
    quietus_parallel_for(pool, 0, 6, depth ? nest : add_size, (void *)((size_t)depth - 1), NULL);
}

TEST(loops_nest) {
  quietus_parallel_for(pool, 0, 6, nest, (void *)2, NULL);
  assert_int_equal(atomic_load(&tally), 6 * 6 * 6 * 6);
}

static void meet(void *unused, size_t begin, size_t end) {
  add_size(unused, begin, end);
  while (atomic_load(&tally) < 4)
    sleep_ms(1);
}

TEST(every_thread_works_even_after_sleeping) {
  sleep_ms(20);
  quietus_parallel_for(pool, 0, 4, meet, NULL, &(quietus_task_options){.grain = 1});
  assert_int_equal(quietus_pool_threads(pool), 4);
}

static quietus_group *group;

static void spread(void *depth) {
  atomic_fetch_add(&tally, 1);
  for (int i = 0; depth && i < 2; i++)
    quietus_group_run(group, spread, (void *)((size_t)depth - 1), NULL);
}

static void wait_for_own_group(void *unused) {
  (void)unused;
  atomic_store(&tally, (int)quietus_group_wait(group));
}

TEST(a_group_waits_for_what_its_tasks_start_and_is_reusable) {
  assert_int_equal(quietus_group_create(&group, pool), QUIETUS_OK);
  for (int round = 1; round <= 20; round++) {
    quietus_group_run(group, spread, (void *)9, NULL);
    assert_int_equal(quietus_group_wait(group), QUIETUS_OK);
    assert_int_equal(atomic_load(&tally), 1023 * round);
  }
  quietus_group_run(group, wait_for_own_group, NULL, NULL);
  quietus_group_destroy(group);
  assert_int_equal(atomic_load(&tally), QUIETUS_INVALID_STATE);
}

static void meet_as_task(void *unused) { meet(unused, 0, 1); }

/* They are queued together, so one thread steals them all. */
TEST(no_task_waits_behind_a_running_one) {
  assert_int_equal(quietus_group_create(&group, pool), QUIETUS_OK);
  for (int round = 0; round < 50; round++) {
    /* Short loops first, so that the workers are at every stage of falling asleep. */
    for (int loops = round % 2 * 2000; loops; loops--)
      quietus_parallel_for(pool, 0, 64, add_size, NULL, NULL);
    atomic_store(&tally, 0);
    for (int i = 0; i < 4; i++)
      quietus_group_run(group, meet_as_task, NULL, NULL);
    assert_int_equal(quietus_group_wait(group), QUIETUS_OK);
    assert_int_equal(atomic_load(&tally), 4);
  }
  quietus_group_destroy(group);
}

static void visit_as_task(void *index) { atomic_fetch_add(&visits[(size_t)index], 1); }

enum { QUEUING_THREADS = 8, TASKS_EACH = COUNT_OF(visits) / QUEUING_THREADS };

THREAD(queue_tasks) {
  uint64_t dice = (size_t)context + 1;
  for (size_t i = (size_t)context * TASKS_EACH, end = i + TASKS_EACH; i < end; i++) {
    quietus_task_options options = {.flags = (unsigned)roll(&dice, 3)};
    require(!quietus_group_run(group, visit_as_task, (void *)i, &options), "not queued\n");
    if (!roll(&dice, 300))
      sleep_ms(0);
  }
  return 0;
}

TEST(each_task_runs_once_with_more_queuing_threads_than_lanes) {
  assert_int_equal(quietus_group_create(&group, pool), QUIETUS_OK);
  for (int round = 0; round < 10; round++) {
    thread_handle threads[QUEUING_THREADS];
    for (size_t i = 0; i < QUEUING_THREADS; i++)
      threads[i] = start_thread(queue_tasks, (void *)i);
    for (size_t i = 0; i < QUEUING_THREADS; i++)
      join_thread(threads[i]);
    assert_int_equal(quietus_group_wait(group), QUIETUS_OK);
    for (size_t i = 0; i < COUNT_OF(visits); i++)
      assert_int_equal(atomic_exchange(&visits[i], 0), 1);
  }
  quietus_group_destroy(group);
}

/* Nobody waits for the group, so a lost wakeup would leave a task for ever. The pauses straddle
 * the moment at which a worker falls asleep. */
TEST(a_task_runs_without_a_waiter_whenever_it_is_queued) {
  uint64_t dice = 2;
  assert_int_equal(quietus_group_create(&group, pool), QUIETUS_OK);
  for (int round = 0; round < 2000; round++) {
    for (volatile size_t pause = roll(&dice, 200000); pause; pause = pause - 1)
      continue;
    quietus_group_run(group, spread, NULL, NULL);
    while (atomic_load(&tally) == round)
      sleep_ms(0);
  }
  quietus_group_destroy(group);
  assert_int_equal(atomic_load(&tally), 2000);
}

TEST(bad_arguments_are_refused) {
  quietus_pool *other = pool;
  assert_int_equal(quietus_parallel_for(pool, 2, 1, add_size, NULL, NULL),
                   QUIETUS_INVALID_ARGUMENT);
  assert_int_equal(quietus_parallel_for(pool, 0, 1, NULL, NULL, NULL), QUIETUS_INVALID_ARGUMENT);
  assert_int_equal(
      quietus_parallel_for(pool, 0, 1, add_size, NULL, &(quietus_task_options){.flags = 3}),
      QUIETUS_INVALID_ARGUMENT);
  assert_int_equal(quietus_pool_create(&other, &(quietus_pool_options){.threads = 513}),
                   QUIETUS_LIMIT_REACHED);
  assert_null(other);
  assert_int_equal(quietus_keep_file("never registered"), QUIETUS_INVALID_ARGUMENT);
  assert_int_equal(quietus_commit_file("no such file", "output"), QUIETUS_SYSTEM_ERROR);
  assert_null(quietus_strategy_name((quietus_strategy)(QUIETUS_JOIN + 1 + atomic_load(&tally))));
}

static int never_run(void *unused) { return unused != NULL; }

TEST(hooks_have_a_limit) {
  for (int i = 0; i < QUIETUS_MAX_HOOKS; i++)
    assert_int_equal(quietus_add_hook("hook", never_run, NULL), QUIETUS_OK);
  assert_int_equal(quietus_add_hook("hook", never_run, NULL), QUIETUS_LIMIT_REACHED);
  for (int i = 0; i < QUIETUS_MAX_HOOKS; i++)
    assert_int_equal(quietus_remove_hook(never_run, NULL), QUIETUS_OK);
  assert_int_equal(quietus_remove_hook(never_run, NULL), QUIETUS_INVALID_ARGUMENT);
}

static atomic_bool released;

static void count_until_released(void *stops) {
  for (atomic_fetch_add(&tally, 1); !atomic_load(&released); atomic_fetch_add(&tally, 1))
    if (stops)
      quietus_safe_point();
}

static void start_counting(void *stops, const char *name) {
  atomic_store(&released, false);
  quietus_group_create(&group, pool);
  quietus_group_run(group, count_until_released, stops, &(quietus_task_options){.name = name});
  while (!atomic_load(&tally))
    sleep_ms(1);
}

static void stop_counting(void) {
  atomic_store(&released, true);
  quietus_group_destroy(group);
}

TEST(quiesce_holds_the_workers_until_resume) {
  start_counting(&released, "counting");
  assert_int_equal(quietus_quiesce(20000, NULL), QUIETUS_OK);
  int frozen = atomic_load(&tally);
  sleep_ms(30);
  assert_int_equal(atomic_load(&tally), frozen);
  assert_int_equal(quietus_quiesce(1, NULL), QUIETUS_INVALID_STATE);
  assert_int_equal(quietus_resume(), QUIETUS_OK);
  assert_int_equal(quietus_resume(), QUIETUS_INVALID_STATE);
  while (atomic_load(&tally) == frozen)
    sleep_ms(1);
  stop_counting();
}

TEST(quiesce_names_who_did_not_stop) {
  start_counting(NULL, "counting");
  quietus_quiesce_report report;
  assert_int_equal(quietus_quiesce(500, &report), QUIETUS_TIMED_OUT);
  assert_int_equal(report.count, 1);
  assert_string_equal(report.stragglers[0].thread, "tester");
  assert_string_equal(report.stragglers[0].task, "counting");
  stop_counting();
}

THREAD(free_name_inside_region) {
  char name[] = "committing";
  quietus_must_finish_begin(name);
  memset(name, '?', sizeof name - 1);
  count_until_released(context);
  quietus_must_finish_end();
  return 0;
}

TEST(no_other_thread_reads_the_owners_name) {
  static char name[] = "counting";
  quietus_quiesce_report report;
  atomic_store(&released, false);
  thread_handle thread = start_thread(free_name_inside_region, NULL);
  while (!atomic_load(&tally))
    sleep_ms(1);
  assert_int_equal(quietus_quiesce(200, &report), QUIETUS_TIMED_OUT);
  assert_string_equal(report.stragglers[report.count - 1].task, "committing");
  atomic_store(&released, true);
  join_thread(thread);

  atomic_store(&tally, 0);
  start_counting(NULL, name);
  name[0] = '?';
  assert_int_equal(quietus_quiesce(200, &report), QUIETUS_TIMED_OUT);
  assert_string_equal(report.stragglers[0].task, "counting");
  stop_counting();
}

static void pause_everyone(void *unused, size_t begin, size_t end) {
  require(quietus_quiesce(20000, NULL) == QUIETUS_OK, "a worker could not quiesce\n");
  /* Not atomic as a whole, so it is right only if nobody else runs. */
  int before = atomic_load(&tally);
  sleep_ms(0);
  atomic_store(&tally, before + (int)(end - begin) + (unused != NULL));
  quietus_resume();
}

TEST(workers_take_turns_to_quiesce) {
  quietus_parallel_for(pool, 0, 200, pause_everyone, NULL, &(quietus_task_options){.grain = 1});
  assert_int_equal(atomic_load(&tally), 200);
}

THREAD(register_and_end) {
  atomic_fetch_add(&tally, quietus_thread_register("brief", 0) == QUIETUS_OK && !context);
  return 0;
}

TEST(a_thread_that_ends_gives_up_its_slot) {
  for (int i = 0; i < QUIETUS_MAX_THREADS + 10; i++)
    join_thread(start_thread(register_and_end, NULL));
  assert_int_equal(atomic_load(&tally), QUIETUS_MAX_THREADS + 10);
}

#ifndef _WIN32
TEST(idle_workers_use_no_processor_time) {
  quietus_parallel_for(pool, 0, 1000, add_size, NULL, NULL);
  sleep_ms(50);
  clock_t before = clock();
  sleep_ms(300);
  assert_true(clock() - before < CLOCKS_PER_SEC / 50);
}
#endif

#define WITH_POOL(test) cmocka_unit_test_setup_teardown(test, make_pool, destroy_pool)

int main(void) {
  const struct CMUnitTest tests[] = {
      WITH_POOL(each_item_is_visited_once),
      WITH_POOL(a_range_may_end_at_the_largest_size),
      WITH_POOL(loops_nest),
      WITH_POOL(every_thread_works_even_after_sleeping),
      WITH_POOL(a_group_waits_for_what_its_tasks_start_and_is_reusable),
      WITH_POOL(no_task_waits_behind_a_running_one),
      WITH_POOL(each_task_runs_once_with_more_queuing_threads_than_lanes),
      WITH_POOL(a_task_runs_without_a_waiter_whenever_it_is_queued),
      WITH_POOL(bad_arguments_are_refused),
      WITH_POOL(hooks_have_a_limit),
      WITH_POOL(quiesce_holds_the_workers_until_resume),
      WITH_POOL(quiesce_names_who_did_not_stop),
      WITH_POOL(no_other_thread_reads_the_owners_name),
      WITH_POOL(workers_take_turns_to_quiesce),
      WITH_POOL(a_thread_that_ends_gives_up_its_slot),
#ifndef _WIN32
      WITH_POOL(idle_workers_use_no_processor_time),
#endif
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
