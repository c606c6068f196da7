/* generated SEED: makes a program from the seed, runs it as a child, and checks the promises. The
 * child is the subject, and the parent is its reader and its judge. */
#ifndef QUIETUS_GENERATED_PLAN_H
#define QUIETUS_GENERATED_PLAN_H

#include "support.h"

#include <quietus/quietus.h>

#include <stdatomic.h>

enum { MOST_TASKS = 4, MOST_HOOKS = 3 };
/* Lines divide every buffer evenly, so that two processes' flushes never split one. */
enum { LINE_SIZE = 16, MAIN_CODE = 7, TASK_CODE = 3, HOOK_CODE = 4, RACER_CODE = 9 };

/* Each writer numbers its own lines. */
enum {
  MAIN_WRITER,
  FILE_WRITER,
  HOLDER_WRITER,
  DESTRUCTOR_WRITER,
  FIRST_TASK_WRITER,
  FIRST_HOOK_WRITER = FIRST_TASK_WRITER + MOST_TASKS,
  /* The child of a hook that was cut short can still be running beside the next one. */
  FIRST_CHILD_WRITER = FIRST_HOOK_WRITER + MOST_HOOKS,
  WRITER_COUNT = FIRST_CHILD_WRITER + 1 + MOST_HOOKS
};

/* In each list, the kinds from the marked one on give the exit a reason to fail. */
typedef enum task_kind {
  TASK_PRINTS,
  TASK_LOOPS,
  TASK_WAITS_FOR_GROUP,
  TASK_MUST_FINISH,
  TASK_AGREES_TO_STOP,
  TASK_IS_DISCARDED,
  TASK_FAILS,
  TASK_EXITS,
  TASK_EXITS_PLAINLY,
  TASK_STICKS, /* marked */
  TASK_KINDS
} task_kind;

typedef enum hook_kind {
  HOOK_PRINTS,
  HOOK_FORKS,
  HOOK_FAILS,
  HOOK_STICKS, /* marked */
  HOOK_CRASHES,
  HOOK_EXITS,
  HOOK_KINDS
} hook_kind;

typedef enum holder_kind {
  NO_HOLDER,
  HOLDER_SLEEPS,
  HOLDER_WORKS,
  HOLDER_PRINTS_FOR_EVER, /* a line at a time */
  HOLDER_WORKS_FOR_EVER,  /* marked */
  HOLDER_KINDS
} holder_kind;

typedef enum child_kind {
  NO_CHILD,
  CHILD_EXITS,
  CHILD_USES_POOL,
  CHILD_OF_VFORK,
  CHILD_KINDS
} child_kind;

/* A second way out. On Windows a thread stands in for each signal. */
typedef enum racer_kind {
  NO_RACER,
  RACER_IS_THREAD,
  RACER_SIGNALS_MAIN,
  RACER_SIGNALS_ANY,
  RACER_KINDS
} racer_kind;

typedef struct plan {
  quietus_strategy strategy;
  bool returns_from_main, main_fails, has_big_buffer, has_full_stream, has_own_reader;
  bool has_blocked_writer, has_waiter, holds_stdout, racer_fails, racer_exits_plainly;
  unsigned main_lines, task_lines, pool_threads, task_count, hook_count;
  unsigned reader_delay_ms, racer_delay_us;
  task_kind tasks[MOST_TASKS];
  hook_kind hooks[MOST_HOOKS];
  holder_kind holder;
  child_kind child;
  racer_kind racer;
} plan;

/* What the subject really did, in memory that outlives it. */
typedef struct ledger {
  atomic_uint lines[WRITER_COUNT]; /* whose calls have returned */
  atomic_uint owed_holder_lines;   /* of those, the ones from before the exit */
  atomic_uint task_begins[MOST_TASKS], task_ends[MOST_TASKS], hook_runs[MOST_HOOKS];
  atomic_bool has_failure_on_record; /* the exit cannot have missed it */
  atomic_bool racer_has_left, child_went_wrong;
} ledger;

plan make_plan(unsigned long long seed);
/* Whether something in it is bound to run into a limit or to lose output. */
bool has_fault(const plan *program);
void print_plan(const plan *program);
ledger *open_ledger(void);
QUIETUS_NORETURN void run_subject(const plan *program);

#endif
