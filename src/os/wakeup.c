#include "os/wakeup.h"

#include "os/clock.h"

void quietus__wakeup_poke(quietus__wakeup *wakeup) {
  if (atomic_exchange(&wakeup->signal, QUIETUS__POKED) == QUIETUS__AWAITED)
    quietus__wakeup_end_sleep(wakeup);
}

void quietus__wakeup_wait(quietus__wakeup *wakeup, unsigned timeout_ms) {
  if (atomic_exchange(&wakeup->signal, QUIETUS__AWAITED) != QUIETUS__POKED)
    quietus__wakeup_sleep(wakeup, timeout_ms);
  /* An exchange, so that the caller sees what came before a poke that it swallows. */
  atomic_exchange(&wakeup->signal, QUIETUS__UNPOKED);
}

void quietus__wakeup_watch(quietus__wakeup *wakeup, unsigned duration_us) {
  uint64_t until = quietus__now_ns() + (uint64_t)duration_us * 1000;
  while (atomic_load(&wakeup->signal) != QUIETUS__POKED && quietus__now_ns() < until)
    quietus__relax();
}
