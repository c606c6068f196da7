#include "os/wakeup.h"

#include <windows.h>

bool quietus__wakeup_open(quietus__wakeup *wakeup) {
  if (!atomic_load(&wakeup->event))
    atomic_store(&wakeup->event, CreateEventW(NULL, FALSE, FALSE, NULL));
  return atomic_load(&wakeup->event) != NULL;
}

void quietus__wakeup_end_sleep(quietus__wakeup *wakeup) {
  HANDLE event = atomic_load(&wakeup->event);
  if (event)
    SetEvent(event);
}

void quietus__wakeup_sleep(quietus__wakeup *wakeup, unsigned timeout_ms) {
  HANDLE event = atomic_load(&wakeup->event);
  if (event)
    WaitForSingleObject(event, timeout_ms);
  else
    Sleep(1);
}
