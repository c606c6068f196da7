/* A depth-first search that replays each schedule from a copy of the program's data. A thread is a
 * function of the values that it has read, so those and the memory identify a state. */
#include "checker.h"

#include <setjmp.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

enum { STACK_SIZE = 1 << 17, DEEPEST = 1 << 14, TABLE_SIZE = 1 << 24, TICK_US = 10000 };

typedef struct model_thread {
  jmp_buf resume;
  bool has_started, has_ended, is_blocked, has_timeout;
  const volatile int *awaited;
  int unwanted;
  void (*handler)(void);
  uint64_t history;
  char stack[STACK_SIZE];
} model_thread;

/* On the heap, out of reach of the copy. */
typedef struct search {
  const scenario *threads;
  jmp_buf scheduler;
  model_thread all[MOST_THREADS];
  unsigned current;
  bool is_exploring, is_over;
  const char *broken;
  uint64_t memory, now_us;
  unsigned char choices[DEEPEST], options[DEEPEST];
  size_t depth, replayed, states;
  /* A cell that no schedule writes cannot race. Finding another starts the search again. */
  bool *is_written; /* by offset in the program's data */
  size_t written_count;
  uint64_t *seen;
} search;

// NOLINTNEXTLINE(bugprone-reserved-identifier)
extern char __data_start[], _end[];
static search *run;

static uint64_t mix(uint64_t left, uint64_t right) {
  uint64_t value = (left ^ left >> 29) * 0x9e3779b97f4a7c15U + right + 1;
  value = (value ^ value >> 32) * 0xbf58476d1ce4e5b9U;
  return value ^ value >> 31;
}

static void pause_thread(void) {
  model_thread *self = &run->all[run->current];
  if (!_setjmp(self->resume))
    _longjmp(run->scheduler, 1);
  self->is_blocked = false;
  void (*handler)(void) = self->handler;
  self->handler = NULL;
  if (handler) {
    self->history = mix(self->history, UINT64_MAX);
    handler();
  }
}

void model_signal(unsigned thread, void (*handler)(void)) {
  pause_thread();
  run->all[run->current].history++;
  run->all[thread].handler = handler;
}

void model_ready(void) { pause_thread(); }
unsigned model_self(void) { return run ? run->current : 0; }
bool model_is_alive(unsigned thread) { return !run->all[thread].has_ended; }
uint64_t model_now_us(void) { return run->now_us; }

void model_fail(const char *broken) {
  run->broken = broken;
  run->is_over = true;
  _longjmp(run->scheduler, 1);
}

void model_end(quietus_strategy strategy, int code) {
  run->is_exploring = false;
  model_fail(run->threads->at_end(strategy, code));
}

void model_block(const volatile int *cell, int value, bool has_timeout) {
  model_thread *self = &run->all[run->current];
  self->is_blocked = true;
  self->awaited = cell;
  self->unwanted = value;
  self->has_timeout = has_timeout;
  pause_thread();
  self->history = mix(self->history, run->now_us);
}

static bool can_race(model_operation operation, const volatile void *cell) {
  bool *is_written = &run->is_written[(uintptr_t)cell - (uintptr_t)__data_start];
  run->written_count += operation != MODEL_LOAD && !*is_written;
  *is_written = *is_written || operation != MODEL_LOAD;
  return *is_written;
}

uint64_t model_atomic(model_operation operation, const volatile void *cell, size_t size,
                      uint64_t value, uint64_t expected) {
  bool is_a_step = run && run->is_exploring && can_race(operation, cell);
  if (is_a_step)
    pause_thread();
  uint64_t old = 0, mask = size < 8 ? (UINT64_C(1) << 8 * size) - 1 : UINT64_MAX;
  memcpy(&old, (void *)(uintptr_t)cell, size);
  bool keeps = operation == MODEL_LOAD || (operation == MODEL_COMPARE && old != expected);
  uint64_t fresh = (keeps ? old : operation == MODEL_ADD ? old + value : value) & mask;
  memcpy((void *)(uintptr_t)cell, &fresh, size);
  if (is_a_step) {
    model_thread *self = &run->all[run->current];
    run->memory ^= mix((uintptr_t)cell, old) ^ mix((uintptr_t)cell, fresh);
    self->history = mix(self->history, operation == MODEL_STORE ? 0 : old);
  }
  return old;
}

bool model_compare(const volatile void *cell, size_t size, void *expected, uint64_t value) {
  uint64_t wanted = 0;
  memcpy(&wanted, expected, size);
  uint64_t old = model_atomic(MODEL_COMPARE, cell, size, value, wanted);
  memcpy(expected, &old, size);
  return old == wanted;
}

static void enter_thread(void) {
  run->threads->threads[run->current]();
  run->all[run->current].has_ended = true;
  pause_thread();
}

/* setcontext costs a system call, so it only ever starts a thread. */
static void step(unsigned number) {
  model_thread *thread = &run->all[number];
  run->current = number;
  if (_setjmp(run->scheduler))
    return;
  if (thread->has_started)
    _longjmp(thread->resume, 1);
  thread->has_started = true;
  ucontext_t context;
  getcontext(&context);
  context.uc_stack = (stack_t){.ss_sp = thread->stack, .ss_size = STACK_SIZE};
  makecontext(&context, enter_thread, 0);
  setcontext(&context);
}

static void let_time_pass(void) {
  run->now_us += TICK_US;
  for (unsigned i = 0; i < MOST_THREADS; i++)
    run->all[i].is_blocked = run->all[i].is_blocked && !run->all[i].has_timeout;
}

static unsigned list_runnable(unsigned runnable[MOST_THREADS]) {
  unsigned count = 0;
  for (unsigned i = 0; i < MOST_THREADS; i++) {
    const model_thread *thread = &run->all[i];
    if (!thread->has_ended && (!thread->is_blocked || thread->handler ||
                               (thread->awaited && *thread->awaited != thread->unwanted)))
      runnable[count++] = i;
  }
  return count;
}

static bool is_new_state(void) {
  uint64_t key = mix(run->memory, run->now_us);
  for (unsigned i = 0; i < MOST_THREADS; i++)
    key = mix(key, mix(run->all[i].history, run->all[i].is_blocked));
  size_t place = key % TABLE_SIZE;
  while (run->seen[place] && run->seen[place] != key)
    place = (place + 1) % TABLE_SIZE;
  if (run->seen[place])
    return false;
  run->seen[place] = key;
  if (++run->states > (size_t)TABLE_SIZE / 4 * 3)
    run->broken = "the model has too many states";
  return !run->broken;
}

static void run_schedule(void) {
  run->is_exploring = run->is_over = false;
  run->memory = run->now_us = run->depth = 0;
  for (unsigned i = 0; i < MOST_THREADS; i++) {
    memset(&run->all[i], 0, offsetof(model_thread, stack));
    run->all[i].has_ended = !run->threads->threads[i];
    if (run->threads->threads[i])
      step(i);
  }
  /* Each goes on to its first atomic operation. */
  run->is_exploring = true;
  for (unsigned i = 0; i < MOST_THREADS; i++)
    if (run->threads->threads[i])
      step(i);
  while (!run->is_over) {
    unsigned runnable[MOST_THREADS], count = list_runnable(runnable);
    if (!count)
      let_time_pass();
    if ((!count && (count = list_runnable(runnable)) == 0) || run->depth == DEEPEST) {
      run->broken = "it does not end";
      return;
    }
    if (run->depth >= run->replayed) {
      if (count > 1 && !is_new_state())
        return;
      run->choices[run->depth] = 0;
      run->options[run->depth] = (unsigned char)count;
    }
    step(runnable[run->choices[run->depth++]]);
  }
}

static void start_table(void) {
  free(run->seen);
  run->seen = calloc(TABLE_SIZE, sizeof *run->seen);
  run->states = 0;
  if (!run->seen)
    abort();
}

const char *model_check(const scenario *threads, size_t *states) {
  size_t size = (size_t)((uintptr_t)_end - (uintptr_t)__data_start);
  run = calloc(1, sizeof *run);
  char *pristine = malloc(size);
  if (!run || !pristine || (run->is_written = calloc(size, sizeof(bool))) == NULL)
    abort();
  run->threads = threads;
  start_table();
  memcpy(pristine, __data_start, size);
  bool is_starting_again;
  do {
    size_t known = run->written_count;
    run_schedule();
    memcpy(__data_start, pristine, size);
    is_starting_again = run->written_count != known;
    if (is_starting_again) {
      start_table();
      run->depth = 0;
    }
    while (run->depth && run->choices[run->depth - 1] + 1 == run->options[run->depth - 1])
      run->depth--;
    run->replayed = run->depth;
    if (run->depth)
      run->choices[run->depth - 1]++;
  } while ((run->depth || is_starting_again) && !run->broken);
  const char *broken = run->broken;
  *states = run->states;
  free(pristine);
  free(run->seen);
  free(run->is_written);
  free(run);
  run = NULL;
  return broken;
}
