/* A seeded program of pool calls, hooks, pauses and exits. Its last hook checks the promises. */
#include "cases.h"

#include <stdint.h>

enum { MOST_HOOKS = 8, FAILURE = 3, DEEPEST = 3 };

static quietus_pool *pool;
static quietus_group *background;
static _Atomic uint64_t dice;
static atomic_int owed, in_chunk, hook_count, hooks_run;
static atomic_bool out_of_order, failed;

static unsigned roll(unsigned sides) {
  uint64_t value = atomic_fetch_add(&dice, 0x9e3779b97f4a7c15U);
  value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9U;
  return (unsigned)((value ^ value >> 27) >> 20) % sides;
}

static void pay(void *unused) {
  (void)unused;
  quietus_safe_point();
  atomic_fetch_sub(&owed, 1);
}

static void act(unsigned depth);

static void chunk(void *depth, size_t begin, size_t end) {
  atomic_fetch_add(&in_chunk, 1);
  for (volatile size_t i = begin; i < end * 20; i++)
    continue;
  atomic_fetch_sub(&in_chunk, 1);
  if (roll(8) == 0)
    act((unsigned)(uintptr_t)depth + 1);
}

static void task(void *depth) { act((unsigned)(uintptr_t)depth + 1); }

static void owe(void) {
  quietus_must_finish_begin("owe");
  atomic_fetch_add(&owed, 1);
  if (roll(2))
    quietus_group_run(background, pay, NULL, NULL);
  else
    pay(NULL);
  quietus_must_finish_end();
}

static void act(unsigned depth) {
  quietus_task_options options = {.flags = roll(4) ? 0 : QUIETUS_DISCARDABLE, .grain = roll(4)};
  switch (depth > DEEPEST ? 0 : roll(depth ? 24 : 8)) {
  case 1:
  case 2:
    quietus_parallel_for(pool, 0, roll(24), chunk, (void *)(uintptr_t)depth, &options);
    break;
  case 3:
  case 4:
    quietus_group_run(background, task, (void *)(uintptr_t)depth, &options);
    break;
  case 5:
    owe();
    break;
  case 6:
    if (quietus_quiesce(5000, NULL) == QUIETUS_OK) {
      require(!atomic_load(&in_chunk) || quietus_is_exiting(), "work ran during a pause\n");
      quietus_resume();
    }
    break;
  case 8:
    quietus_fail(FAILURE);
    atomic_store(&failed, true);
    leave_by(way, roll(2) ? FAILURE : 0);
  default:
    quietus_safe_point();
  }
}

static int numbered_hook(void *number) {
  if ((int)(intptr_t)number != atomic_load(&hook_count) - atomic_fetch_add(&hooks_run, 1))
    atomic_store(&out_of_order, true);
  return 0;
}

/* The program always exits with FAILURE unless a promise is broken. */
static int check_promises(void *unused) {
  (void)unused;
  printf(" owed=%d running=%d hooks=%s", atomic_load(&owed), atomic_load(&in_chunk),
         atomic_load(&out_of_order) || atomic_load(&hooks_run) != atomic_load(&hook_count)
             ? "wrong"
             : "right");
  return atomic_load(&failed) ? 0 : FAILURE;
}

void run_random_program(void) {
  atomic_store(&dice, strtoull(argument, NULL, 10) * 1000003);
  quietus_configure(&(quietus_options){.deadline_ms = 10000, .grace_ms = 10000});
  quietus_add_hook("check", check_promises, NULL);
  for (unsigned left = roll(MOST_HOOKS); left; left--)
    quietus_add_hook("numbered", numbered_hook,
                     (void *)(intptr_t)(atomic_fetch_add(&hook_count, 1) + 1));
  pool = new_pool(1 + roll(4));
  require(!quietus_group_create(&background, pool), "no group\n");
  for (unsigned left = roll(40); left; left--)
    act(0);
  if (roll(2))
    quietus_group_wait(background);
}
