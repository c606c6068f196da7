/* Runs a few threads of the real runtime through every interleaving of their atomic operations,
 * under sequential consistency. Timeouts fire only when no thread can run. */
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
/* Until the cell is not zero; with a timeout, perhaps not even that. A NULL cell never is. */
void model_block(const volatile int *cell, bool has_timeout);
uint64_t model_now_us(void);
QUIETUS_NORETURN void model_end(quietus_strategy strategy, int code);
QUIETUS_NORETURN void model_fail(const char *broken);

#endif
