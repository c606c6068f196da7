/* Runs a few threads of the real runtime through every interleaving of their atomic operations,
 * under sequential consistency. Timeouts fire only when no thread can run, but a scenario can have
 * ticks and signals come at any point. */
#ifndef QUIETUS_MODEL_CHECKER_H
#define QUIETUS_MODEL_CHECKER_H

#include <quietus/quietus.h>

#include <stdatomic.h>

enum { MOST_THREADS = 3 };

typedef struct scenario {
  /* Each thread runs alone, in order, up to its call of model_ready. */
  void (*threads[MOST_THREADS])(void);
  /* At the last call. NULL, or the promise that is broken. */
  const char *(*at_end)(quietus_strategy strategy, int code);
} scenario;

/* NULL if every interleaving keeps the promises. */
const char *model_check(const scenario *threads, size_t *states);

/* For the threads and the model's OS. */
void model_ready(void);
unsigned model_self(void);
bool model_is_alive(unsigned thread);
/* While the cell has that value; with a timeout, perhaps not so long. A NULL cell always has. */
void model_block(const volatile int *cell, int value, bool has_timeout);
/* The thread calls the handler, which does not return, in place of its next operation. */
void model_signal(unsigned thread, void (*handler)(void));
uint64_t model_now_us(void);
QUIETUS_NORETURN void model_end(quietus_strategy strategy, int code);
QUIETUS_NORETURN void model_fail(const char *broken);

/* The body of a thread that stands by as a watchdog. Its first ticks need no time to pass. */
QUIETUS_NORETURN void model_watch(unsigned early_ticks);
/* How often the streams have been flushed. */
extern atomic_int model_flushes;

#endif
