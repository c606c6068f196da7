/* The deadline. Whatever the exit does that could block is a step. When one runs out of time, the
 * watchdog takes the exit over and carries on from the next, and the stuck thread, should it ever
 * come back, parks. Each phase of the exit can therefore be entered again. */
#ifndef QUIETUS_RUNTIME_STEP_H
#define QUIETUS_RUNTIME_STEP_H

#include "runtime/state.h"

typedef struct quietus__step {
  const char *kind;
  const char *name; /* may be NULL */
  unsigned limit_ms;
  bool waits_for_a_lock; /* so any thread's write may be what it waits for */
  bool is_foreign;       /* runs code that our timer's signal must not disturb */
  /* Called by the thread that takes over. NULL says that the step was abandoned, and fails. */
  void (*on_expiry)(void);
} quietus__step;

void quietus__arm_deadline(quietus__state *state);
/* False when nothing would bound a step. A step may still run if no other thread does. */
bool quietus__can_risk_blocking(void);
bool quietus__was_taken_over(void);
/* A thread that was replaced is stuck, but is no reason to fall back in its own right. */
bool quietus__is_former_runner(quietus__thread_id id);

void quietus__step_begin(quietus__step step);
void quietus__step_end(void);
/* The step's code has called exit and will not return. */
void quietus__step_interrupt(void);

#endif
