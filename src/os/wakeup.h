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

typedef struct quietus__wakeup {
  atomic_int poked;      /* POSIX: the futex */
  _Atomic(void *) event; /* Windows: an auto-reset event, never closed */
} quietus__wakeup;

/* Call it on zeroed storage, or again. Where it fails, waits poll instead. */
bool quietus__wakeup_open(quietus__wakeup *wakeup);
void quietus__wakeup_poke(quietus__wakeup *wakeup);
/* May return early. */
void quietus__wakeup_wait(quietus__wakeup *wakeup, unsigned timeout_ms);

#endif
