/* exits CASE WAY [ARGUMENT]: one situation for the runtime to leave from. suite.jq says what each
 * must lead to. A case that returns is followed by an exit with code 0. */
#ifndef QUIETUS_TEST_CASES_H
#define QUIETUS_TEST_CASES_H

#include "ways.h"

#include <stdatomic.h>

typedef struct exit_case {
  const char *name;
  void (*run)(void);
} exit_case;

/* Each list ends with a NULL name. */
extern const exit_case thread_cases[], hook_cases[], stream_cases[], file_cases[], entry_cases[];
void run_random_program(void);
void fail_one_call(void);

extern const char *way, *argument;
extern atomic_int started;

void await_started(int count);
quietus_pool *new_pool(unsigned threads);
quietus_group *new_group(unsigned threads);
/* So that a case which has to run into a limit does so soon. */
void shorten_limits(void);
/* A hook that prints its context. */
int print_hook(void *text);
int blocking_hook(void *unused);

#endif
