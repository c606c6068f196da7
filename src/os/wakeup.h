/* Lets one thread sleep until another pokes it. A poke that comes first is remembered.
 *
 * A thread may be killed anywhere inside these calls without leaving a user-mode lock held. That
 * rules out condition variables, WaitOnAddress (Wine guards it with a spin lock) and winpthreads,
 * so both thread back ends use this. */
#ifndef QUIETUS_OS_WAKEUP_H
#define QUIETUS_OS_WAKEUP_H

#include <stdatomic.h>
#include <stdbool.h>

#define QUIETUS__FOREVER 0xffffffffU

enum { QUIETUS__UNPOKED, QUIETUS__POKED, QUIETUS__AWAITED };

typedef struct quietus__wakeup {
  atomic_int signal;     /* one of those; on POSIX, the futex */
  _Atomic(void *) event; /* Windows: an auto-reset event, never closed */
} quietus__wakeup;

/* Call it on zeroed storage, or again. Where it fails, waits poll instead. */
bool quietus__wakeup_open(quietus__wakeup *wakeup);
void quietus__wakeup_poke(quietus__wakeup *wakeup);
/* May return early. Of two threads that wait at once, one may miss a poke. */
void quietus__wakeup_wait(quietus__wakeup *wakeup, unsigned timeout_ms);
/* Spins until there is a poke, which it leaves for the next wait, or the time is up. */
void quietus__wakeup_watch(quietus__wakeup *wakeup, unsigned duration_us);

/* The system's part of a wait and of a poke. */
void quietus__wakeup_sleep(quietus__wakeup *wakeup, unsigned timeout_ms);
void quietus__wakeup_end_sleep(quietus__wakeup *wakeup);

#endif
