/* The stopper's side: a bounded wait for the other threads. */
#ifndef QUIETUS_RUNTIME_WAITING_H
#define QUIETUS_RUNTIME_WAITING_H

#include "runtime/state.h"

#include <stdint.h>

/* Zeroed to begin with. */
typedef struct quietus__wait {
  uint64_t spent_us;
  quietus__thread *awaited;
  bool has_begun;
} quietus__wait;

/* Neither at a safe point nor stopped for good. */
bool quietus__is_busy(quietus__thread *thread);
bool quietus__has_waited(const quietus__wait *wait, unsigned duration_ms);
/* Sleeps until the thread, or any if it is NULL, makes progress, or a tick passes. True if it was
 * the tick. Time for which the whole process was kept off the processor does not count. */
bool quietus__wait_a_little(quietus__state *state, quietus__wait *wait, quietus__thread *thread);

#endif
