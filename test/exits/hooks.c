/* Each bad hook runs between two good ones. */
#include "cases.h"

static void surround(quietus_hook hook) {
  static char first[] = " first", last[] = " last";
  quietus_add_hook("last", print_hook, last);
  quietus_add_hook("culprit", hook, NULL);
  quietus_add_hook("first", print_hook, first);
}

static int fail(void *unused) { return unused ? 0 : 9; }

static int fault(void *null) { return *(volatile int *)null; }

static int call_abort(void *unused) {
  (void)unused;
  abort();
}

static int overflow(void *previous) {
  volatile char frame[1024] = {0};
  return atomic_load(&started) ? 0 : overflow((void *)(size_t)frame) + frame[previous != NULL];
}

static int exit_again(void *unused) {
  (void)unused;
  leave_by(way, 0);
}

static int call_exit(void *unused) {
  (void)unused;
  exit(0);
}

static int deliver_slowly(void *unused) {
  quietus_hook_delivering(argument != NULL);
  sleep_ms(argument ? 300 : 5000);
  return unused != NULL;
}

static void add_range(void *sum, size_t begin, size_t end) {
  atomic_fetch_add((atomic_size_t *)sum, end - begin);
}

static quietus_pool *pool;

static int use_pool(void *unused) {
  atomic_size_t sum = 0;
  return quietus_parallel_for(pool, 0, 1000, add_range, &sum, NULL) || atomic_load(&sum) != 1000 ||
         unused;
}

static void hook_fails(void) { surround(fail); }
static void hook_faults(void) { surround(fault); }
static void hook_aborts(void) { surround(call_abort); }
static void hook_overflows(void) {
  shorten_limits();
  surround(overflow);
}

static void hook_exits(void) { surround(exit_again); }
static void hook_calls_exit(void) { surround(call_exit); }

static void hook_blocks(void) {
  shorten_limits();
  surround(blocking_hook);
}

static void hook_is_slow(void) {
  shorten_limits();
  surround(deliver_slowly);
}

static void hook_uses_pool(void) {
  pool = new_pool(3);
  surround(use_pool);
}

static int add_itself(void *unused) { return quietus_add_hook("again", add_itself, unused) != 0; }

static void hook_adds_itself(void) { add_itself(NULL); }

static void hook_removed(void) {
  surround(fail);
  quietus_remove_hook(fail, NULL);
}

const exit_case hook_cases[] = {
    {"hook-fails", hook_fails},         {"hook-faults", hook_faults},
    {"hook-aborts", hook_aborts},       {"hook-overflows", hook_overflows},
    {"hook-exits", hook_exits},         {"hook-calls-exit", hook_calls_exit},
    {"hook-blocks", hook_blocks},       {"hook-is-slow", hook_is_slow},
    {"hook-uses-pool", hook_uses_pool}, {"hook-adds-itself", hook_adds_itself},
    {"hook-removed", hook_removed},     {NULL, NULL}};
