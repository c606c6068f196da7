/* A lock for the layers above. It is held for a few instructions, and never across a safe point. A
 * thread that is killed while it waits for one leaves nothing held, which the system's locks do not
 * promise. */
#ifndef QUIETUS_RUNTIME_THREADS_LOCK_H
#define QUIETUS_RUNTIME_THREADS_LOCK_H

#include "os/clock.h"

#include <stdatomic.h>
#include <stdbool.h>

/* Yielding alone would never let a holder of lower priority run. */
enum { QUIETUS__YIELDS_BEFORE_SLEEPING = 1024 };

typedef atomic_bool quietus__lock;

static inline void quietus__acquire(quietus__lock *lock) {
  for (unsigned tries = 0; atomic_exchange_explicit(lock, true, memory_order_acquire); tries++) {
    if (tries < QUIETUS__YIELDS_BEFORE_SLEEPING)
      quietus__yield();
    else
      quietus__sleep_ms(1);
  }
}

static inline void quietus__release(quietus__lock *lock) {
  atomic_store_explicit(lock, false, memory_order_release);
}

#endif
