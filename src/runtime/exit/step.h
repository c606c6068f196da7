/* The deadline. When a step runs out of time, the watchdog takes the exit over and carries on, and
 * the stuck thread, should it ever come back, parks. */
#ifndef QUIETUS_RUNTIME_EXIT_STEP_H
#define QUIETUS_RUNTIME_EXIT_STEP_H

#include "runtime/exit/state.h"

void quietus__arm_deadline(quietus__exit *current);

void quietus__step_begin(quietus__exit *current, quietus__step step);
/* The same, unless other threads are running and nothing would bound the step: then it is cut. */
bool quietus__step_try_begin(quietus__exit *current, quietus__step step);
void quietus__step_end(quietus__exit *current);
/* The runner has called exit again, so the open step, if there is one, will not return. */
void quietus__step_interrupt(quietus__exit *current);

/* The default for a step's watch: a tick counts unless the runner is waiting for a reader. */
quietus__tick quietus__watch_runner(quietus__exit *current);
/* Values for a step's on_cut. The first is the default, and the second also leaves the phase. */
void quietus__report_cut(quietus__exit *current, quietus__cut cause);
void quietus__report_cut_and_skip(quietus__exit *current, quietus__cut cause);
void quietus__ignore_cut(quietus__exit *current, quietus__cut cause);

#endif
