#include "os/wakeup.h"

#include <errno.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

bool quietus__wakeup_open(quietus__wakeup *wakeup) {
  (void)wakeup;
  return true;
}

void quietus__wakeup_poke(quietus__wakeup *wakeup) {
  if (!atomic_exchange(&wakeup->poked, 1))
    syscall(SYS_futex, &wakeup->poked, FUTEX_WAKE_PRIVATE, 1);
}

void quietus__wakeup_wait(quietus__wakeup *wakeup, unsigned timeout_ms) {
  if (atomic_exchange(&wakeup->poked, 0))
    return;
  struct timespec span = {timeout_ms / 1000, (long)(timeout_ms % 1000) * 1000000};
  /* A safe point may stand between a failed call and the code that reads its errno. */
  int callers_error = errno;
  syscall(SYS_futex, &wakeup->poked, FUTEX_WAIT_PRIVATE, 0,
          timeout_ms == QUIETUS__FOREVER ? NULL : &span);
  errno = callers_error;
  atomic_exchange(&wakeup->poked, 0);
}
